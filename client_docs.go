package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type docsCmd struct {
	Topic string `arg:"" optional:"" default:"skill" enum:"skill,api,pitfalls,protocol,hosts,security" help:"skill, api, pitfalls, protocol, hosts or security."`
}

func (cmd *docsCmd) Run() error {
	switch cmd.Topic {
	case "skill":
		_, body, _ := strings.Cut(skillPage("SKILL.md", commandLine()), "\n---\n\n")
		fmt.Print(body)
	case "hosts", "security":
		page, err := embedded.ReadFile("docs/" + cmd.Topic + ".md")
		fmt.Print(string(page))
		return err
	default:
		fmt.Print(skillPage("references/"+cmd.Topic+".md", commandLine()))
	}
	return nil
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run writes the script from the command table, so the two cannot differ.
func (cmd *completionCmd) Run(parsed *kong.Context) error {
	var names []string
	var fish, cases strings.Builder
	for _, command := range parsed.Model.Children {
		if command.Hidden {
			continue
		}
		names = append(names, command.Name)
		words := strings.Join(completions(command), " ")
		fmt.Fprintf(&fish, "complete -c cuad -n __fish_use_subcommand -f -a %s -d %s\n", command.Name, shellQuote(command.Help))
		fmt.Fprintf(&fish, "complete -c cuad -n '__fish_seen_subcommand_from %s' -a '%s'\n", command.Name, words)
		fmt.Fprintf(&cases, "\t*' %s '*) words='%s' ;;\n", command.Name, words)
	}
	bash := fmt.Sprintf(bashCompletion, strings.Join(names, " "), &cases)
	_, err := fmt.Print(map[string]string{"bash": bash, "zsh": "autoload -U +X bashcompinit && bashcompinit\n" + bash, "fish": fish.String()}[cmd.Shell])
	return err
}

const bashCompletion = `_cuad() {
	local words='%s'
	case " ${COMP_WORDS[*]:1:$((COMP_CWORD - 1))} " in
%s	esac
	COMPREPLY=($(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _cuad cuad
`

func completions(command *kong.Node) (words []string) {
	for _, argument := range command.Positional {
		if argument.Enum != "" {
			words = append(words, argument.EnumSlice()...)
		}
	}
	for _, group := range command.AllFlags(true) {
		for _, flag := range group {
			words = append(words, "--"+flag.Name)
		}
	}
	return words
}
