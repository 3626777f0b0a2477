package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run writes the script from the parser's own model of the commands, so the two cannot differ.
func (cmd *completionCmd) Run(parsed *kong.Context) error {
	visible := slices.DeleteFunc(slices.Clone(parsed.Model.Children), func(sub *kong.Node) bool { return sub.Hidden })
	var source string
	switch cmd.Shell {
	case "bash":
		source = bashCompletion(visible)
	case "zsh":
		source = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(visible)
	case "fish":
		source = fishCompletion(visible)
	}
	_, err := fmt.Print(source)
	return err
}

// bashCompletionTemplate takes the names of the commands, and a case for each.
const bashCompletionTemplate = `_cuad() {
	local words='%s'
	case " ${COMP_WORDS[*]:1:$((COMP_CWORD - 1))} " in
%s	esac
	COMPREPLY=($(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _cuad cuad
`

func bashCompletion(visible []*kong.Node) string {
	var names []string
	var cases strings.Builder
	for _, sub := range visible {
		names = append(names, sub.Name)
		fmt.Fprintf(&cases, "\t*' %s '*) words='%s' ;;\n", sub.Name, completionWords(sub))
	}
	return fmt.Sprintf(bashCompletionTemplate, strings.Join(names, " "), cases.String())
}

func fishCompletion(visible []*kong.Node) string {
	var out strings.Builder
	for _, sub := range visible {
		words := completionWords(sub)
		fmt.Fprintf(&out, "complete -c cuad -n __fish_use_subcommand -f -a %s -d %s\n", sub.Name, shellQuote(sub.Help))
		fmt.Fprintf(&out, "complete -c cuad -n '__fish_seen_subcommand_from %s' -a '%s'\n", sub.Name, words)
	}
	return out.String()
}

// completionWords returns what may follow a command: the fixed values of its arguments, and its flags.
func completionWords(sub *kong.Node) string {
	var words []string
	for _, argument := range sub.Positional {
		if argument.Enum != "" {
			words = append(words, argument.EnumSlice()...)
		}
	}
	if sub.Name == "allow" || sub.Name == "revoke" {
		words = append(words, downloadsPrefix, "localhost", "public-web")
	}
	for _, flag := range slices.Concat(sub.AllFlags(true)...) {
		words = append(words, "--"+flag.Name)
	}
	return strings.Join(words, " ")
}
