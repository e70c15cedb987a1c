// One member, and its delegates.

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

type broadcast []byte

func (b broadcast) Message() []byte                     { return b }
func (broadcast) Invalidates(memberlist.Broadcast) bool { return false }
func (broadcast) Finished()                             {}
func (broadcast) UniqueBroadcast()                      {}

type member struct {
	name    string
	list    *memberlist.Memberlist
	queue   memberlist.TransmitLimitedQueue
	known   atomic.Int64 // alive or suspect members, itself included
	stopped atomic.Bool

	mu   sync.Mutex
	meta []byte
	seen map[string]bool // broadcasts already relayed; never pruned
}

func startMember(index int) (*member, error) {
	defaults, ok := map[string]func() *memberlist.Config{
		"lan":   memberlist.DefaultLANConfig,
		"wan":   memberlist.DefaultWANConfig,
		"local": memberlist.DefaultLocalConfig,
	}[*profile]
	if !ok {
		return nil, fmt.Errorf("unknown profile %q", *profile)
	}
	m := &member{name: *name, seen: map[string]bool{}}
	if *nodes > 1 {
		m.name = fmt.Sprintf("%s-%d", *name, index)
	}
	err := m.setMeta(*meta)
	if err != nil {
		return nil, err
	}

	c := defaults()
	c.Name = m.name
	c.BindAddr, c.BindPort = loopback, *port+index
	c.AdvertiseAddr, c.AdvertisePort = c.BindAddr, c.BindPort
	c.EnableCompression = *compress
	c.ProtocolVersion = uint8(*protocol)
	c.Delegate, c.Events = m, m
	c.Logger = log.New(io.Discard, m.name+" ", log.Lmicroseconds)
	if *verbose {
		c.Logger.SetOutput(os.Stderr)
	}
	if _, err = fmt.Sscanf(*delegate, "%d,%d,%d",
		&c.DelegateProtocolMin, &c.DelegateProtocolMax, &c.DelegateProtocolVersion); err != nil {
		return nil, fmt.Errorf("-delegate: %w", err)
	}
	if c.SecretKey, err = base64.StdEncoding.DecodeString(*key); err != nil {
		return nil, fmt.Errorf("-key: %w", err)
	}
	if c.Transport, err = newTransport(c.BindPort, c.Logger); err != nil {
		return nil, err
	}
	m.queue.RetransmitMult = c.RetransmitMult
	m.queue.NumNodes = func() int { return int(m.known.Load()) }
	m.list, err = memberlist.Create(c)
	return m, err
}

func (m *member) setMeta(text string) error {
	b, err := parseText(text)
	if err != nil {
		return err
	}
	if len(b) > memberlist.MetaMaxSize {
		return fmt.Errorf("meta is longer than %d bytes", memberlist.MetaMaxSize)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.meta = b
	return nil
}

// relay queues a broadcast unless it was seen before, and says whether it did.
func (m *member) relay(payload []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen[string(payload)] {
		return false
	}
	m.seen[string(payload)] = true
	m.queue.QueueBroadcast(append(broadcast(nil), payload...))
	return true
}

func (m *member) stop() error {
	m.stopped.Store(true)
	return m.list.Shutdown()
}

// report drops what a stopped member's leftover timers still produce.
func (m *member) report(event string, f fields) {
	if !m.stopped.Load() {
		emit(event, m.name, f)
	}
}

func (m *member) reportNode(event string, n *memberlist.Node) {
	m.report(event, fields{"subject": n.Name, "addr": n.Address()}.withBytes(n.Meta))
}

// The callbacks of memberlist.EventDelegate and memberlist.Delegate.

func (m *member) NotifyJoin(n *memberlist.Node) {
	if m.known.Add(1) >= *joinsAt {
		m.reportNode("join", n)
	}
}

func (m *member) NotifyLeave(n *memberlist.Node)  { m.known.Add(-1); m.reportNode("leave", n) }
func (m *member) NotifyUpdate(n *memberlist.Node) { m.reportNode("update", n) }
func (m *member) LocalState(bool) []byte          { return nil }
func (m *member) MergeRemoteState([]byte, bool)   {}

func (m *member) NodeMeta(int) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.meta
}

func (m *member) NotifyMsg(payload []byte) {
	if !bytes.HasPrefix(payload, []byte(relayPrefix)) {
		m.report("message", fields{"broadcast": false}.withBytes(payload))
	} else if !m.relay(payload) {
		return
	} else if *tally {
		arrived.count.Add(1)
		arrived.lastMicros.Store(time.Now().UnixMicro())
	} else {
		m.report("message", fields{"broadcast": true}.withBytes(payload[len(relayPrefix):]))
	}
}

func (m *member) GetBroadcasts(overhead, limit int) [][]byte {
	batch := m.queue.GetBroadcasts(overhead, limit)
	if len(batch) > 0 {
		sent.broadcastPackets.Add(1)
		sent.broadcastCopies.Add(int64(len(batch)))
	}
	return batch
}
