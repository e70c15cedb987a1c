// The command line and the listener of each server, which supplies serve.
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

func run(args []string) error {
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
	return serve(listener)
}

func main() {
	fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], run(os.Args[1:]))
	os.Exit(1)
}
