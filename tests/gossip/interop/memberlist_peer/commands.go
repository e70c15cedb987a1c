// The commands of standard input.

package main

import (
	"errors"
	"fmt"
	"os"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/memberlist"
)

func stats(all []*member) fields {
	queued := 0
	for _, m := range all {
		if !m.stopped.Load() {
			queued += m.queue.NumQueued()
		}
	}
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	var size, resident int
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		fmt.Sscan(string(statm), &size, &resident)
	}
	return fields{
		"udp_packets": sent.udpPackets.Load(), "udp_bytes": sent.udpBytes.Load(),
		"tcp_dials": sent.tcpDials.Load(), "tcp_bytes": sent.tcpBytes.Load(),
		"broadcast_packets": sent.broadcastPackets.Load(),
		"broadcast_copies":  sent.broadcastCopies.Load(),
		"broadcasts_queued": queued,
		"arrivals":          arrived.count.Load(),
		"last_arrival_us":   arrived.lastMicros.Load(),
		"cpu_us":            (usage.Utime.Nano() + usage.Stime.Nano()) / 1000,
		"rss_kb":            resident * os.Getpagesize() / 1024,
	}
}

func pick(all []*member, index string) (*member, error) {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(all) {
		return nil, fmt.Errorf("no member %q", index)
	}
	if all[i].stopped.Load() {
		return nil, fmt.Errorf("member %d has stopped", i)
	}
	return all[i], nil
}

func (m *member) sendTo(args string, send func(*memberlist.Node, []byte) error) error {
	target, text, _ := strings.Cut(args, " ")
	payload, err := parseText(text)
	if err != nil {
		return err
	}
	for _, n := range m.list.Members() {
		if n.Name == target {
			return send(n, payload)
		}
	}
	return fmt.Errorf("%q is not a live member", target)
}

func (m *member) broadcastText(text string) error {
	body, err := parseText(text)
	if err != nil {
		return err
	}
	payload := append([]byte(relayPrefix), body...)
	if len(payload) > maxBroadcast {
		return errors.New("broadcast does not fit one packet")
	}
	if !m.relay(payload) {
		return errors.New("these bytes were already broadcast")
	}
	return nil
}

func execute(all []*member, line string) error {
	index := "0"
	if strings.HasPrefix(line, "@") {
		index, line, _ = strings.Cut(line[1:], " ")
	}
	verb, args, _ := strings.Cut(line, " ")
	switch verb {
	case "quit":
		os.Exit(0)
	case "stats":
		emit("stats", *name, stats(all))
		return nil
	case "kill":
		index = args
	}
	m, err := pick(all, index)
	if err != nil {
		return err
	}
	began := time.Now().UnixMicro()
	switch verb {
	case "members":
		names := []string{}
		for _, n := range m.list.Members() {
			names = append(names, n.Name)
		}
		sort.Strings(names)
		emit("members", m.name, fields{"members": names})
		return nil
	case "broadcast":
		err = m.broadcastText(args)
	case "send":
		err = m.sendTo(args, m.list.SendBestEffort)
	case "reliable":
		err = m.sendTo(args, m.list.SendReliable)
	case "meta":
		if err = m.setMeta(args); err == nil {
			err = m.list.UpdateNode(waitLimit)
		}
	case "kill":
		err = m.stop()
	case "leave":
		err = m.list.Leave(waitLimit)
		m.stop()
	default:
		err = errors.New("unknown command")
	}
	if err == nil {
		emit("ok", m.name, fields{"command": verb, "began_us": began})
	}
	return err
}
