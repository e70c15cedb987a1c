// Hello, World! on net/http, with no router and no timeouts, which would each cost time.
package main

import (
	"net"
	"net/http"
	"runtime/debug"
)

var (
	greeting  = []byte("Hello, World!")
	plainText = []string{"text/plain"}
)

func greet(reply http.ResponseWriter, _ *http.Request) {
	reply.Header()["Content-Type"] = plainText // Or net/http would sniff the body.
	reply.Write(greeting)
}

func serve(listener net.Listener) error {
	debug.SetGCPercent(400) // So small a heap would be collected all the time.
	return http.Serve(listener, http.HandlerFunc(greet))
}
