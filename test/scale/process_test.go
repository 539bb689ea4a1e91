package scale

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/laminate-operator/laminate/test/testenv"
)

// start runs the program, through a wrapper if one is given. The wrapper must exec it.
func (c *cluster) start(wrapper ...string) {
	args := append(wrapper, filepath.Join(c.dir, c.program), "--namespace", testenv.Namespace, "--leader-elect", "--zap-log-level", "error")
	c.running = exec.Command(args[0], args[1:]...)
	c.running.Env, c.running.Stderr = append(os.Environ(), "KUBECONFIG="+filepath.Join(c.dir, "kubeconfig")), os.Stderr
	c.must(c.running.Start())
}

// interrupt ends the program, and fails if it had crashed.
func (c *cluster) interrupt() error {
	running := c.running
	if c.running = nil; running == nil {
		return nil
	}
	return errors.Join(running.Process.Signal(os.Interrupt), running.Wait())
}

// kernelFigure returns the sum of the pattern's groups in one of the program's files under /proc.
func (c *cluster) kernelFigure(file, pattern string) (sum float64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.running.Process.Pid, file))
	c.must(err)
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
	if match == nil {
		c.b.Fatalf("the %s has ended", c.program)
	}
	for _, group := range match[1:] {
		figure, err := strconv.ParseFloat(group, 64)
		c.must(err)
		sum += figure
	}
	return sum
}

// peakMiB returns the most memory that the program has had resident, its own code included.
func (c *cluster) peakMiB() float64 { return c.kernelFigure("status", `VmHWM:\s*(\d+)`) / 1024 }

// rest leaves the program alone, and reports the CPU that it used meanwhile.
func (c *cluster) rest(period time.Duration) {
	// User and system time, in hundredths of a second.
	ticks := func() float64 { return c.kernelFigure("stat", `\) (?:\S+ ){11}(\d+) (\d+)`) }
	before := ticks()
	time.Sleep(period)
	c.b.ReportMetric((ticks()-before)*10/period.Seconds(), "idle-millicores")
}
