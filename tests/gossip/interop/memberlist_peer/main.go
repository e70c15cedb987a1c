// memberlist_peer runs one or more real hashicorp/memberlist members on
// 127.0.0.1, as an interop and benchmark peer. It never binds, dials or sends
// to any other address.
//
// Build (Debian: golang-go, golang-github-hashicorp-memberlist-dev):
//
//	GO111MODULE=off GOPATH=/usr/share/gocode go build *.go
//
// Output is one JSON object per line, always with "event", "observer" and "ms"
// (unix milliseconds):
//
//	ready               the member is listening and its join, if any, succeeded
//	join, update, leave "subject", "addr" and the meta. memberlist reports both
//	                    a crash and a graceful departure as leave, and each
//	                    member sees itself join.
//	message             a user message. It has no subject: the protocol does not
//	                    name the sender.
//	members, stats      replies to those commands
//	ok, error           replies to the other commands
//
// Metas and messages appear as "text" when valid UTF-8 and as "hex" otherwise.
//
// Commands are read from stdin, one per line. Member 0 runs them unless the
// line starts with "@I ". TEXT written as "hex:0a0b" stands for those bytes.
//
//	members             names this member holds as alive or suspect
//	broadcast TEXT      gossip "bcast:"+TEXT to the cluster
//	send NAME TEXT      exactly TEXT in one datagram
//	reliable NAME TEXT  exactly TEXT over TCP
//	meta TEXT           replace the member's meta (at most 512 bytes)
//	kill I              stop member I without telling anyone
//	leave               leave gracefully, then stop the member
//	stats               totals for the whole process since it started
//	quit                exit at once, without leaving
//
// memberlist itself neither relays nor deduplicates user messages. Like Serf,
// this program does so on top: a payload starting with "bcast:" is reported and
// queued for gossip the first time a member sees those exact bytes.
//
// The end of stdin does not stop the process; -seconds or quit does.
package main

import (
	"bufio"
	"errors"
	"flag"
	"math/rand"
	"os"
	"sort"
	"strings"
	"time"
)

const (
	loopback    = "127.0.0.1"
	relayPrefix = "bcast:"
	// The longest payload that still fits a 1400-byte encrypted gossip packet.
	maxBroadcast = 1400 - 45 - 5
	waitLimit    = 5 * time.Second
)

var (
	name     = flag.String("name", "go", "member name; with -nodes above 1, NAME-0, NAME-1, ...")
	port     = flag.Int("port", 23000, "UDP and TCP port of the first member")
	nodes    = flag.Int("nodes", 1, "members in this process, on consecutive ports")
	join     = flag.String("join", "", "comma-separated 127.0.0.1:PORT seeds (default: members join member 0)")
	key      = flag.String("key", "", "base64 AES key of 16, 24 or 32 bytes")
	compress = flag.Bool("compress", true, "LZW-compress what is sent; turn off with -compress=false")
	profile  = flag.String("profile", "lan", "timing defaults: lan, wan or local")
	meta     = flag.String("meta", "", "initial meta, as TEXT or hex:BYTES")
	seconds  = flag.Float64("seconds", 60, "exit, without leaving, after this long")
	protocol = flag.Uint("protocol", 2, "protocol version to speak, 1 to 5 (1 selects padded encryption)")
	delegate = flag.String("delegate", "0,0,0", "delegate versions MIN,MAX,CURRENT; Serf needs 2,5,4")
	spread   = flag.Duration("spread", time.Second, "start the members at random moments within this time")
	tally    = flag.Bool("tally", false, "only count the broadcasts that arrive, for stats")
	joinsAt  = flag.Int64("joins-from", 0, "report a join only if its observer then knows at least this many members")
	verbose  = flag.Bool("v", false, "write memberlist's log to stderr")
)

func start() ([]*member, error) {
	if *nodes < 1 || *port < 1 || *port+*nodes > 65536 {
		return nil, errors.New("-port and -nodes must give ports from 1 to 65535")
	}
	var seeds []string
	if *join != "" {
		seeds = strings.Split(*join, ",")
	}
	for _, seed := range seeds {
		if err := requireLoopback(seed); err != nil {
			return nil, err
		}
	}
	// A member's timers tick in phase with its creation. Members created together
	// would gossip in lockstep, which separate hosts do not.
	began := time.Now()
	random := rand.New(rand.NewSource(began.UnixNano()))
	moments := make([]float64, *nodes)
	for i := 1; i < *nodes; i++ {
		moments[i] = random.Float64() * float64(*spread)
	}
	sort.Float64s(moments)

	var all []*member
	for i, moment := range moments {
		time.Sleep(time.Duration(moment) - time.Since(began))
		m, err := startMember(i)
		if err != nil {
			return nil, err
		}
		self := m.list.LocalNode().Address()
		if seeds == nil {
			seeds = []string{self}
		} else if _, err := m.list.Join(seeds); err != nil {
			return nil, err
		}
		emit("ready", m.name, fields{"subject": m.name, "addr": self})
		all = append(all, m)
	}
	return all, nil
}

func main() {
	flag.Parse()
	time.AfterFunc(time.Duration(*seconds*float64(time.Second)), func() { os.Exit(0) })
	all, err := start()
	if err != nil {
		emit("error", *name, fields{"error": err.Error()})
		os.Exit(1)
	}
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, 64<<20)
	for input.Scan() {
		if line := input.Text(); line != "" {
			if err := execute(all, line); err != nil {
				emit("error", *name, fields{"error": err.Error()})
			}
		}
	}
	select {}
}
