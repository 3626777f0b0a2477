package main

import (
	"net"

	"github.com/godbus/dbus/v5"
)

// busOver is only for the build: godbus has no DialUnix here, and a Mac no AT-SPI.
func busOver(socket *net.UnixConn) (*dbus.Conn, error) { return dbus.NewConn(socket) }
