// Loads an HTTPS server on 127.0.0.1 with full handshakes, and prints how many bytes of body it
// read. It insists on one version, curve and cipher, so that every server does the same work.
package main

import (
	"bufio"
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var (
	port     = flag.Int("port", 0, "the server's port")
	path     = flag.String("path", "/", "what to get")
	clients  = flag.Int("clients", 1, "connections at a time")
	conns    = flag.Int("conns", 1, "connections that each client makes, one after another")
	requests = flag.Int("requests", 1, "requests on each connection")
)

// Checking the certificate would only slow the load. With no session cache, nothing is resumed.
var config = tls.Config{
	InsecureSkipVerify: true,
	ServerName:         "localhost",
	MinVersion:         tls.VersionTLS13,
	CurvePreferences:   []tls.CurveID{tls.X25519},
	NextProtos:         []string{"http/1.1"},
}

var bodyBytes int64

func get(peer io.Writer, replies *bufio.Reader) error {
	if _, err := fmt.Fprintf(peer, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", *path); err != nil {
		return err
	}
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", reply.Status)
	}
	size, err := io.Copy(io.Discard, reply.Body)
	atomic.AddInt64(&bodyBytes, size)
	return err
}

func converse() error {
	peer, err := tls.Dial("tcp4", fmt.Sprintf("127.0.0.1:%d", *port), &config)
	if err != nil {
		return err
	}
	defer peer.Close()
	if suite := peer.ConnectionState().CipherSuite; suite != tls.TLS_AES_128_GCM_SHA256 {
		return fmt.Errorf("the server chose %s", tls.CipherSuiteName(suite))
	}
	replies := bufio.NewReader(peer)
	for done := 0; done < *requests && err == nil; done++ {
		err = get(peer, replies)
	}
	return err
}

func fail(cause interface{}) {
	fmt.Fprintln(os.Stderr, "tls-client:", cause)
	os.Exit(1)
}

func main() {
	flag.Parse()
	time.AfterFunc(time.Minute, func() { fail("timed out") })
	var running sync.WaitGroup
	running.Add(*clients)
	for client := 0; client < *clients; client++ {
		go func() {
			defer running.Done()
			for done := 0; done < *conns; done++ {
				if err := converse(); err != nil {
					fail(err)
				}
			}
		}()
	}
	running.Wait()
	fmt.Printf("{\"body_bytes\":%d}\n", bodyBytes)
}
