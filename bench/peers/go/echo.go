// Echo with a goroutine per connection. Go itself sets TCP_NODELAY, uses the largest backlog
// and, since 1.19, raises the descriptor limit.
package main

import "net"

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

func serve(listener net.Listener) error {
	for {
		peer, err := listener.Accept()
		if err != nil {
			return err
		}
		go echo(peer)
	}
}
