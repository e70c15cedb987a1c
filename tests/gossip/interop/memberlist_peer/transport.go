// memberlist's own transport, counted and confined to loopback.

package main

import (
	"fmt"
	"log"
	"net"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

var sent struct {
	udpPackets, udpBytes, tcpDials, tcpBytes atomic.Int64
	broadcastPackets, broadcastCopies        atomic.Int64
}

var arrived struct{ count, lastMicros atomic.Int64 }

type countedConn struct{ net.Conn }

func (c countedConn) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	sent.tcpBytes.Add(int64(n))
	return n, err
}

type transport struct {
	*memberlist.NetTransport
	accepted chan net.Conn
	closed   chan struct{}
}

func newTransport(port int, logger *log.Logger) (*transport, error) {
	inner, err := memberlist.NewNetTransport(&memberlist.NetTransportConfig{
		BindAddrs: []string{loopback}, BindPort: port, Logger: logger})
	if err != nil {
		return nil, err
	}
	t := &transport{inner, make(chan net.Conn), make(chan struct{})}
	go t.forwardAccepted()
	return t, nil
}

func (t *transport) forwardAccepted() {
	for {
		select {
		case conn := <-t.NetTransport.StreamCh():
			select {
			case t.accepted <- countedConn{conn}:
			case <-t.closed:
				conn.Close()
			}
		case <-t.closed:
			return
		}
	}
}

func requireLoopback(addr string) error {
	if host, _, err := net.SplitHostPort(addr); err != nil || host != loopback {
		return fmt.Errorf("%q is not %s:PORT", addr, loopback)
	}
	return nil
}

func (t *transport) StreamCh() <-chan net.Conn { return t.accepted }

func (t *transport) Shutdown() error {
	defer close(t.closed)
	return t.NetTransport.Shutdown()
}

func (t *transport) WriteTo(b []byte, addr string) (time.Time, error) {
	return t.WriteToAddress(b, memberlist.Address{Addr: addr})
}

func (t *transport) WriteToAddress(b []byte, to memberlist.Address) (time.Time, error) {
	if err := requireLoopback(to.Addr); err != nil {
		return time.Time{}, err
	}
	at, err := t.NetTransport.WriteToAddress(b, to)
	if err == nil {
		sent.udpPackets.Add(1)
		sent.udpBytes.Add(int64(len(b)))
	}
	return at, err
}

func (t *transport) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return t.DialAddressTimeout(memberlist.Address{Addr: addr}, timeout)
}

func (t *transport) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	if err := requireLoopback(to.Addr); err != nil {
		return nil, err
	}
	sent.tcpDials.Add(1)
	conn, err := t.NetTransport.DialAddressTimeout(to, timeout)
	if err != nil {
		return nil, err
	}
	return countedConn{conn}, nil
}
