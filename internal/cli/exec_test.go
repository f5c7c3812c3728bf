//go:build !windows

package cli_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"github.com/slipway/slipway/internal/test/clitest"
)

// withPlugin returns the shop, with nothing on PATH but the stand-in.
func withPlugin(t *testing.T, env ...string) *clitest.Shell {
	sh, dir := shop(t, ""), t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, pluginName))
	}
	if err != nil {
		t.Fatal(err)
	}
	sh.Env = slices.Concat(sh.Env, []string{"PATH=" + dir, "PLUGIN_VERSION=1.2.650.0"}, env)
	return sh
}

func invoked(t *testing.T, sh *clitest.Shell) (given invocation) {
	t.Helper()
	clitest.Eventually(t, "the plugin", func() bool {
		record, err := os.ReadFile(filepath.Join(sh.Dir, "plugin.json"))
		return err == nil && json.Unmarshal(record, &given) == nil
	})
	return given
}

func TestExecGivesThePluginItsSessionInPrivate(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_THEN=read")
	sh.File("slipway.yaml", "aws: {cluster: prod, role_arn: 'arn:aws:iam::123456789012:role/ops'}\nservices: {worker: {}}")
	cmd := sh.Command("exec", "work*", "--debug", "debug.log", "--", "echo", "a b")
	cmd.Stdin = strings.NewReader("ls\n")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "remote output") || !strings.Contains(string(out), "no terminal") {
		t.Fatalf("%v: %s", err, out)
	}
	given, session := invoked(t, sh), sh.AWS.Sessions()[0]
	target := `{"Target":"ecs:prod_` + session.Task + "_" + session.Task + "-"
	want := []string{"AWS_SSM_START_SESSION_RESPONSE", "us-east-1", "StartSession", "", given.Args[4], sh.URL}
	if !slices.Equal(given.Args, want) || !strings.HasPrefix(given.Args[4], target) || given.Input != "ls\n\x04" || session.Command != "echo 'a b'" {
		t.Errorf("%q and %q for %+v", given.Args, given.Input, session)
	}
	roleKey := "AWS_ACCESS_KEY_ID=" + sh.AWS.Calls("ExecuteCommand")[0].AccessKey
	if !strings.Contains(fmt.Sprint(given.Env), session.Token) || !slices.Contains(given.Env, roleKey) || slices.Contains(given.Env, "AWS_ACCESS_KEY_ID=sandbox") {
		t.Errorf("want the token and %s in %q", roleKey, given.Env)
	}
	if strings.Contains(string(out)+sh.Read("debug.log"), session.Token) {
		t.Error("the token was shown")
	}
}

func TestAnOldPluginThatFailsHasItsSessionTerminated(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_VERSION=1.2.497.0", "PLUGIN_THEN=fail", "AWS_SHARED_CREDENTIALS_FILE=keys")
	sh.File("keys", "[ops]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n")
	out := sh.Run("exec", "--cluster", "prod", "--profile", "ops", "worker").Want(1, "other users of this machine can see", "exit status 3")
	given, session := invoked(t, sh), sh.AWS.Sessions()[0]
	if !session.Terminated || !strings.Contains(given.Args[0], session.Token) || given.Args[3] != "ops" || strings.Contains(out.String(), session.Token) {
		t.Errorf("%q for %+v: %s", given.Args, session, out)
	}
}

func TestExecOutlivesKeysAndRestoresTheTerminal(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_THEN=wait")
	master, tty, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer master.Close()
	defer tty.Close()
	before, _ := term.GetState(tty.Fd())
	cmd := sh.Command("exec", "--cluster", "prod", "worker")
	cmd.Stdin = tty
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	invoked(t, sh)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGTERM} {
		_ = cmd.Process.Signal(sig)
	}
	_ = cmd.Wait()
	after, _ := term.GetState(tty.Fd())
	if cmd.ProcessState.ExitCode() != 4 || !sh.AWS.Sessions()[0].Terminated || !reflect.DeepEqual(before, after) {
		t.Errorf("%s, with %+v and the terminal %+v", cmd.ProcessState, sh.AWS.Sessions(), after)
	}
}

func TestAPortIsForwardedUntilAnInterrupt(t *testing.T) {
	sh := withPlugin(t, "PLUGIN_THEN=wait")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	args := []string{"port-forward", "--cluster", "prod", "worker", port + ":db.internal:5432"}
	sh.Run(args...).Want(2, "local port "+port+" is in use")
	_ = listener.Close()
	forward := sh.Start(args...)
	request := invoked(t, sh).Args[4]
	_ = forward.Process.Signal(os.Interrupt)
	forward.Wait().Want(0, "forwarding localhost:"+port+" to db.internal:5432")
	session := sh.AWS.Sessions()[0]
	want := map[string][]string{"host": {"db.internal"}, "portNumber": {"5432"}, "localPortNumber": {port}}
	if !reflect.DeepEqual(session.Parameters, want) || !session.Terminated || !strings.Contains(request, "ToRemoteHost") {
		t.Errorf("%s for %+v", request, session)
	}
}

func TestASessionIsRefusedBeforeItOpens(t *testing.T) {
	sh := withPlugin(t)
	sh.Run("exec", "--cluster", "prod", "backend").Want(2, "execute command is off", "has no task role")
	sh.Run("exec", "--cluster", "prod", "wroker").Want(2, "worker")
	sh.Run("exec", "--cluster", "prod", "worker", "ls").Want(2, "after --")
	sh.Run("port-forward", "--cluster", "prod", "worker", "80").Want(2, "LOCAL:[HOST:]PORT")
	sh.Env = append(sh.Env, "PATH="+t.TempDir())
	sh.Run("exec", "--cluster", "prod", "worker").Want(2, "is not on PATH", "install")
	if n := writes(sh); n > 0 {
		t.Errorf("%d writes", n)
	}
}

func TestExecTakesAGlobAndNeedsNoTag(t *testing.T) {
	sh := withPlugin(t)
	sh.File("slipway.yaml", "aws: {cluster: prod}\nservices: {worker: {image: 'example/worker:${tag}'}}")
	bothWays(t, sh, "exec w* -- true", 0, "remote output")
	if sessions := sh.AWS.Sessions(); len(sessions) != 2 {
		t.Errorf("the sessions are %+v", sessions)
	}
}
