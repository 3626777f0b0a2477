#!/bin/sh
# The system's browser, with no way to any host but this one.
for browser in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge brave-browser \
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
	if command -v "$browser" >/dev/null; then
		exec "$browser" --disable-background-networking --disable-component-update --no-proxy-server \
			--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost' "$@"
	fi
done
echo "no browser is installed; run: scripts/need.sh chromium" >&2
exit 1
