#!/bin/sh
# Fills in a sign-up form with the built-in runtime, or shows the page that $URL names.
# Run it with `make demo`, which builds the binary first.
set -eu
cd "$(dirname "$0")/.."
root=$(pwd -P)

file_url() {
	printf 'file://%s\n' "$1" | sed 's/%/%25/g; s/ /%20/g; s/#/%23/g; s/?/%3F/g'
}

percent_decode() {
	rest=$1
	while :; do
		case $rest in
		*%[0-9A-Fa-f][0-9A-Fa-f]*) ;;
		*) break ;;
		esac
		printf %s "${rest%%\%[0-9A-Fa-f][0-9A-Fa-f]*}"
		rest=${rest#"${rest%%\%[0-9A-Fa-f][0-9A-Fa-f]*}"%}
		printf %b "\\0$(printf %o "0x${rest%"${rest#??}"}")"
		rest=${rest#??}
	done
	printf '%s\n' "$rest"
}

# An origin as browsers spell it: lower case, no user name, no default port.
origin() {
	printf '%s\n' "$1" | tr '[:upper:]' '[:lower:]' |
		sed -E 's|^([a-z]+://)([^/?#]*@)?([^/?#]*).*|\1\3|; s|^(http://.*):80$|\1|; s|^(https://.*):443$|\1|'
}

allow() {
	printf '%s = ["%s"]\n' "$1" "$(printf %s "$2" | sed 's/[\\"]/\\&/g')" >.demo/config/approvals.toml
}

# Shows a command as one would type it, then runs it.
cuad() {
	printf '\n$ cuad'
	for arg; do
		case $arg in
		*[!A-Za-z0-9:/._%-]*) printf " '%s'" "$arg" ;;
		*) printf ' %s' "$arg" ;;
		esac
	done
	echo
	.demo/cuad "$@" </dev/null
}

url=${URL:-testdata/pages/signup.html}
if [ -f "$url" ]; then
	url=$(file_url "$(CDPATH='' cd "$(dirname "$url")" && pwd -P)/$(basename "$url")")
fi
case $url in
*://*) ;;
/* | ./* | ../*)
	echo "demo: no such file: $url" >&2
	exit 2
	;;
localhost | localhost[:/]* | 127.*) url=http://$url ;;
*) url=https://$url ;;
esac

[ -n "${CUAD_BROWSER:-}" ] || scripts/need.sh chromium

# The daemon of an earlier demo would still run the earlier binary.
[ ! -x .demo/cuad ] || .demo/cuad stop --all >/dev/null 2>&1 || true
rm -rf .demo
mkdir -p .demo/config
cat >.demo/cuad <<'END'
#!/bin/sh
# cuad with the demo's scratch settings.
demo=$(CDPATH='' cd "$(dirname "$0")" && pwd -P)
export CUAD_STATE_DIR="$demo/state" CUAD_CONFIG_DIR="$demo/config" CUAD_RUNTIME=builtin CUAD_SESSION=demo
exec "$demo/../bin/cuad" "$@"
END
chmod +x .demo/cuad

case $url in
file://*) allow allowed_folders "$(dirname "$(percent_decode "/$(printf %s "${url%%[?#]*}" | cut -d/ -f4-)")")" ;;
*) allow allowed_origins "$(origin "$url")" ;;
esac

if [ -n "${URL:-}" ]; then
	cuad open --shot "$url"
	next='console.log(await Q(/link|button|text field/))'
else
	cuad open "$url"
	cuad send '
  const fill = async (pattern, text) => CUATAB.setValue((await Q(pattern))[0].n, text);
  await fill(/text field.*Name/, "Ada Lovelace");
  await fill(/text field.*Email/, "ada@example.com");
  await fill(/text field.*Company/, "Analytical Engines");
  await fill(/text field.*Password/, "difference-engine");
  await QC(/checkbox.*newsletter/);
  await OBS();'
	cuad send --shot '
  await QC(/button Sign up/);
  await OBS();'
	next='await fill(/text field.*Name/, "Grace Hopper"); await QC(/button Sign up/); await OBS()'
fi

cat <<END

The page is still open, and the variables are kept. ".demo/cuad stop --all" closes it.
Next, in $root:

  .demo/cuad send '$next'
END
