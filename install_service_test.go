package main

import (
	"slices"
	"testing"

	"howett.net/plist"
)

func TestLaunchdAgent(t *testing.T) {
	data, err := machine{os: "darwin"}.serviceFile("/Users/a & b/cuad", []string{"CUAD_STATE_DIR=/x=<y>"})
	must(t, err)
	var agent launchdAgent
	_, err = plist.Unmarshal(data, &agent)
	must(t, err)
	runsDaemon := slices.Equal(agent.ProgramArguments, []string{"/Users/a & b/cuad", "daemon", "--stay"})
	if !runsDaemon || agent.EnvironmentVariables["CUAD_STATE_DIR"] != "/x=<y>" || !agent.RunAtLoad {
		t.Errorf("got:\n%s", data)
	}
}
