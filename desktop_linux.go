package main

import (
	"net"

	"github.com/godbus/dbus/v5"
)

func busOver(socket *net.UnixConn) (*dbus.Conn, error) { return dbus.DialUnix(socket) }
