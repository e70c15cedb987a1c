# http-server.
