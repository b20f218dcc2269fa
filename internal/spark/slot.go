package spark

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed Host.java
var hostSource []byte

const (
	idleLimit  = 15 * time.Minute
	startLimit = 10 * time.Minute // it may include downloading packages
	pollEvery  = 50 * time.Millisecond
)

// slot is the private folder of one JVM, and that JVM's working folder.
//
// Two file locks tell its state, and the kernel frees both when their holder
// dies: the JVM holds "alive", and the run that uses it holds the slot's
// ".lease". So a recorded process id is trusted only while "alive" is locked.
type slot string

// record describes a slot's JVM.
type record struct {
	PID     int
	Key     string
	Token   string
	Version string
	Master  string
	Started time.Time
}

func (s slot) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

// tryLock returns the locked file, or nil if another holds the lock.
func tryLock(path string, mode int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

func isLocked(path string) bool {
	file, err := tryLock(path, syscall.LOCK_SH)
	if file != nil {
		file.Close()
	}
	return file == nil && err == nil
}

func (s slot) alive() bool { return isLocked(s.path("alive")) }

func (s slot) leasePath() string { return string(s) + ".lease" }

// record returns the zero record unless the JVM is alive.
func (s slot) record() (r record) {
	if data, err := os.ReadFile(s.path("record.json")); err != nil || !s.alive() || json.Unmarshal(data, &r) != nil {
		return record{}
	}
	return r
}

// touch puts off the JVM's idle exit.
func (s slot) touch() { _ = os.Chtimes(s.path("used"), time.Time{}, time.Now()) } // gone with its JVM

func (s slot) lastUsed() time.Time {
	info, err := os.Stat(s.path("used"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// stop ends the JVM, if any, and removes all that it left.
func (s slot) stop() error {
	if pid := s.record().PID; pid > 0 {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // it may have just left
	}
	_ = os.Remove(s.path("used")) // without a record, this is what makes it leave
	for deadline := time.Now().Add(30 * time.Second); s.alive(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the Spark in %s does not stop", s)
		}
	}
	return errors.Join(s.removeSessionFiles(), os.RemoveAll(string(s)))
}

// launch starts a JVM that outlives this process. The slot must be empty.
func (s slot) launch(ctx context.Context, spec Spec, key string) error {
	for _, dir := range []string{"classes", "tmp"} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	for name, content := range map[string][]byte{
		"Host.java": hostSource, "spark.properties": spec.properties(string(s)), "used": nil,
		"python": []byte(workerLauncher(s)), "log4j2.properties": []byte(logSettings),
	} {
		if err := os.WriteFile(s.path(name), content, 0o700); err != nil {
			return err
		}
	}
	env := environ(spec.Env, func(name string) bool {
		return shapesJVM(name) || slices.Contains([]string{"PATH", "HOME", "USER", "LOGNAME"}, name)
	})
	if err := s.compileHost(ctx, spec, env); err != nil {
		return err
	}

	log, err := os.OpenFile(s.path("spark.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	alive, err := os.OpenFile(s.path("alive"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer alive.Close()
	if err := syscall.Flock(int(alive.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}

	token := rand.Text()
	command := exec.Command("bash", filepath.Join(spec.Home, "bin", "spark-submit"), "--properties-file", "spark.properties",
		"--class", "sparkproof.Host", "spark-internal", strconv.Itoa(int(idleLimit.Seconds())))
	command.Dir, command.Stdout, command.Stderr = string(s), log, log
	env = append(env, "SPARK_HOME="+spec.Home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_CONNECT_MODE=0",
		"SPARK_CONNECT_AUTHENTICATE_TOKEN="+token, "PYSPARK_PYTHON="+s.path("python"), "LOG4J_CONFIGURATION_FILE=log4j2.properties")
	command.Env, command.ExtraFiles = env, []*os.File{alive}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // only to reap it: the lock tells of its end

	data, err := json.Marshal(record{
		PID: command.Process.Pid, Key: key, Token: token, Version: spec.Version, Master: spec.Settings["spark.master"], Started: time.Now(),
	})
	if err == nil {
		err = os.WriteFile(s.path("record.json"), data, 0o600)
	}
	return err
}

// logSettings keep warnings and errors, in two files of bounded size.
const logSettings = `rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
appender.file.type = RollingFile
appender.file.name = file
appender.file.fileName = driver.log
appender.file.filePattern = driver.log.%i
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %d %p %c{1}: %m%n%ex
appender.file.policy.type = SizeBasedTriggeringPolicy
appender.file.policy.size = 10MB
appender.file.strategy.type = DefaultRolloverStrategy
appender.file.strategy.max = 1
`

func (s slot) compileHost(ctx context.Context, spec Spec, env []string) error {
	// The compiler takes its class path as one argument, whose length is limited.
	var names []string
	for _, jar := range spec.jars() {
		names = append(names, filepath.Base(jar))
	}
	command := exec.CommandContext(ctx, spec.Java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", "*",
		"org.codehaus.commons.compiler.samples.CompilerDemo",
		"-d", s.path("classes"), "-classpath", strings.Join(names, ":"), s.path("Host.java"))
	command.Dir, command.Env = filepath.Join(spec.Home, "jars"), env
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot host sparkproof's sessions on Spark %s (%w): %s", spec.Java, spec.Version, err, cause(output))
	}
	return nil
}

// awaitPort returns the JVM's port once it serves.
func (s slot) awaitPort(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("it was not ready within %v", startLimit))
	defer cancel()
	for {
		if port, err := os.ReadFile(s.path("port")); err == nil {
			return string(port), nil
		}
		if !s.alive() {
			output, _ := os.ReadFile(s.path("spark.log")) // no log, no cause
			return "", fmt.Errorf("the JVM exited: %s", cause(output))
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(pollEvery):
		}
	}
}

var failureLine = regexp.MustCompile(`(?m)^[^\t\n]*(Exception|Error|error:|Invalid|Unrecognized).*$`)

// cause picks the lines of a JVM's output that say why it failed.
func cause(output []byte) string {
	lines := failureLine.FindAllString(string(output), 4)
	if lines == nil {
		lines = strings.Split(strings.TrimSpace(string(output)), "\n")
		lines = lines[max(0, len(lines)-4):]
	}
	return strings.Join(lines, "; ")
}
