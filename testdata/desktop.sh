#!/bin/sh
# Runs a private desktop (display, session bus, window manager) until its input ends.
# It prints the variables that lead to it.
if [ "${1:-}" != inside ]; then
	exec dbus-run-session "$0" inside 4>&1 >/dev/null 2>&1
fi
mkfifo "$XDG_RUNTIME_DIR/display"
Xvfb -displayfd 3 -screen 0 1600x1200x24 -nolisten tcp -noreset 3>"$XDG_RUNTIME_DIR/display" &
server=$!
read -r number <"$XDG_RUNTIME_DIR/display"
export DISPLAY=":$number"
dbus-update-activation-environment DISPLAY
mkfifo "$XDG_RUNTIME_DIR/managed"
openbox --startup "cp /dev/null $XDG_RUNTIME_DIR/managed" &
cat "$XDG_RUNTIME_DIR/managed"
echo "DISPLAY=$DISPLAY DBUS_SESSION_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS" >&4
cat >/dev/null
kill "$server"
wait
