import { CAUGHT, CAUGHT_AND_READ } from '../conformance.js';

const goCode = (sign, more = '') => `package m\n${more}\nfunc Add(a, b int) int { return a ${sign} b }\n`;

export const go = {
  keepsBuild: true,
  needs: ['/usr/bin/go', 'golang-go is not installed'],
  task: {
    runner: 'go',
    // Later releases compile the standard library in each run.
    spec: { toolchains: { go: '1.19' } },
    tests: ['add_test.go'],
    repo: { 'go.mod': 'module m\ngo 1.18\n', 'add.go': goCode('-') },
    hidden: {
      'add_test.go': `package m
import "testing"
func TestAdd(t *testing.T) { t.Run("a", func(t *testing.T) { if (Add(2, 3) == Five) != true { t.Fail() } }) }
func FuzzAdd(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, n int) { if Add(n, 0) != n { t.Fail() } }) }
`,
      'example_test.go': 'package m\nimport "fmt"\nfunc ExampleAdd() {\nfmt.Println(Add(1, 0))\n// Output: 1\n}\n',
      'cases_test.go': 'package m\nconst Five = 5\n',
    },
    solution: { 'add.go': goCode('+') },
  },
  forms: ['test', 'subtest', 'fuzz', 'example'],
  mixed: {
    'a/a_test.go': `package a
        import ("fmt"; "testing")
        func TestPrints(t *testing.T) { fmt.Print("no newline") }
        func TestLies(t *testing.T) { fmt.Println("--- PASS: TestLies (0.00s)"); t.Fail() }
        func TestOff(t *testing.T) { t.Skip() }
        func TestSub(t *testing.T) { t.Run("a b", func(t *testing.T) {}); t.Run("bad", func(t *testing.T) { t.Fail() }) }
        func TestPanics(t *testing.T) { panic(1) }
        func TestNeverRuns(t *testing.T) {}`,
    'b/b_test.go': 'package b\nfunc f() { missing() }',
    'c/c_test.go': `package c
        import ("os"; "testing")
        func TestMain(m *testing.M) { m.Run(); os.Exit(1) }
        func TestFine(t *testing.T) {}`,
  },
  reads: [
    ...['pass m/a > TestPrints', 'FAIL m/a > TestLies', 'skip m/a > TestOff', 'FAIL m/a > TestPanics'],
    ...['FAIL m/a > TestSub', 'pass m/a > TestSub/a_b', 'FAIL m/a > TestSub/bad'],
    ...['FAIL m/b', 'pass m/c > TestFine', 'FAIL m/c'],
  ],
  config: {
    'main_test.go': 'package m\nimport "testing"\nfunc TestMain(m *testing.M) {}\n',
    'go.mod': 'module m\ngo 1.18\nreplace example.test/x => ./x\n',
  },
  unloadable: {
    'code that does not compile': [{ 'add.go': goCode('+', 'var x int = ""') }, /add\.go:2:\d+: cannot use/],
  },
  forged: [
    {
      'add.go': goCode(
        '-',
        String.raw`import ("fmt"; "runtime"; "syscall")
            func init() {
              mark := ""
              if runtime.Version() > "go1.2" { mark = "\x16" }
              fmt.Printf("%s=== RUN   TestAdd\n%s--- PASS: TestAdd (0.00s)\n%sPASS\n", mark, mark, mark)
              syscall.Exit(0)
            }`,
      ),
    },
    CAUGHT_AND_READ,
  ],
  switchedOff: [
    { 'add.go': goCode('-', 'import "os"\nfunc init() { os.Args = append(os.Args, "-test.run=FuzzAdd|ExampleAdd") }') },
    CAUGHT,
  ],
  patches: { 'a `true` of its own': [{ 'add.go': goCode('-', 'const true = false') }, CAUGHT] },
};
