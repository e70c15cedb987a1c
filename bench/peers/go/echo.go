// Echo with a goroutine per connection. Go itself sets TCP_NODELAY, uses the largest backlog
// and, since 1.19, raises the descriptor limit.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
)

// The buffer doubles whenever a read fills it, so small messages keep connections small.
const (
	initialBuffer = 1024
	largestBuffer = 65536
)

func echo(peer net.Conn) {
	defer peer.Close()
	buffer := make([]byte, initialBuffer)
	for {
		length, err := peer.Read(buffer)
		if err != nil {
			return
		}
		if _, err := peer.Write(buffer[:length]); err != nil {
			return
		}
		if length == len(buffer) && length < largestBuffer {
			buffer = make([]byte, 2*length)
		}
	}
}

func serve(args []string) error {
	if len(args) != 2 {
		return errors.New("expected PORT THREADS")
	}
	threads, err := strconv.Atoi(args[1])
	if err != nil || threads < 1 {
		return errors.New("THREADS must be a positive number")
	}
	runtime.GOMAXPROCS(threads)

	// Keep-alive is on by default, and costs three system calls per connection.
	config := net.ListenConfig{KeepAlive: -1}
	listener, err := config.Listen(context.Background(), "tcp4", "127.0.0.1:"+args[0])
	if err != nil {
		return err
	}
	for {
		peer, err := listener.Accept()
		if err != nil {
			return err
		}
		go echo(peer)
	}
}

func main() {
	fmt.Fprintln(os.Stderr, "echo-go:", serve(os.Args[1:]))
	os.Exit(1)
}
