import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { linesWorthKeeping, readLog } from '../../src/logs/read-log.ts';
import { fuzzing } from '../support/fuzzing.ts';

const frames = (make) => Array.from({ length: 30 }, (_, index) => make(index));
const JAVA = frames((index) => `\tat org.example.Pool.open(Pool.java:${index})`);

const LOGS = [
  [
    "Java's last cause",
    [
      '12:00:00 ERROR Application run failed',
      'org.example.BeanException: could not make bean',
      ...JAVA,
      'Caused by: org.example.PoolException: no pool',
      ...JAVA,
      'Caused by: java.net.ConnectException: Connection refused',
      ...JAVA,
      '\t... 35 common frames omitted',
      '12:00:01 WARN closing',
    ],
    'Caused by: java.net.ConnectException: Connection refused',
  ],
  [
    "Spring Boot's analysis",
    ['APPLICATION FAILED TO START', '', 'Description:', '', 'Port 8080 was already in use.', 'Action:', 'Stop it.'],
    'Port 8080 was already in use.',
  ],
  [
    'the end of a Python traceback',
    [
      'Traceback (most recent call last):',
      '  File "/app/main.py", line 3, in <module>',
      '    raise Error("failed")',
      "KeyError: 'DATABASE_URL'",
      '[ERROR] Worker (pid:7) exited with code 3',
    ],
    "KeyError: 'DATABASE_URL'",
  ],
  [
    'a Go panic',
    [
      'panic: assignment to entry in nil map',
      '',
      'goroutine 1 [running]:',
      'main.main()',
      '\t/app/main.go:9 +0x1d',
      'exit status 2',
    ],
    'panic: assignment to entry in nil map',
  ],
  [
    'a Rust panic',
    [
      "thread 'main' panicked at src/main.rs:4:5:",
      'no config found',
      'note: run with `RUST_BACKTRACE=1` to display a backtrace',
    ],
    'no config found',
  ],
  [
    'a Node error',
    [
      '    throw err;',
      "Error: Cannot find module 'pg'",
      ...frames((n) => `    at load (node:internal/x:${n}:1)`),
      'Node.js v20.1.0',
      'npm error code 1',
    ],
    "Error: Cannot find module 'pg'",
  ],
  [
    'the inner exception of .NET',
    [
      'Unhandled exception. System.InvalidOperationException: no store',
      ' ---> System.Net.Sockets.SocketException (111): Connection refused',
      '   at Store.Open()',
    ],
    '---> System.Net.Sockets.SocketException (111): Connection refused',
  ],
  [
    'a JSON line',
    ['{"level":"fatal","ts":1,"msg":"cannot start","error":"bad port"}', '{"level":"info","msg":"bye"}'],
    'cannot start: bad port',
  ],
  [
    'a logfmt line',
    ['ts=1 level=error msg="cannot start" err="say \\"no\\""', 'ts=2 level=info msg=bye'],
    'cannot start: say "no"',
  ],
  [
    'a JSON line with an address',
    ['{"level":"error","msg":"connection refused","addr":"db:5432"}'],
    'connection refused (db:5432)',
  ],
  ['a coloured line', ['\u001b[31mERROR\u001b[0m no licence\r', 'INFO bye'], 'ERROR no licence'],
  ...[
    [
      'flag provided but not defined: -prot',
      ['Usage of /app:', '  -strict', '    \tfail with an error if a key is invalid', '  -v\tlog each failure'],
    ],
    [
      'Error: unknown flag: --prot',
      ['Usage:', '  app [command]', 'Commands:', '  ping  Say why connection refused', '      --level  INFO or FATAL'],
    ],
    [
      'httpd: unrecognized option: z',
      ['BusyBox v1.36.1', 'Usage: httpd [-ifv]', 'Exits if it cannot bind', '\t-e STR\tHTML encode, or error'],
    ],
    ["error: unexpected argument '--prot' found", ['Usage: app [OPTIONS]', "For more information, try '--help'."]],
  ].map(([error, help]) => [`"${error}", above the help`, [error, ...help], error]),
  [
    'the error under the help',
    ['usage: app [-h]', '           [--on-error {FATAL,skip}]', 'app: error: the argument --db is required'],
    'app: error: the argument --db is required',
  ],
];

describe('the telling line', () => {
  test.each(LOGS)('is %s', (_, lines, text) => {
    expect(readLog(lines).telling.text).toBe(text);
  });

  test.each(LOGS)('stays %s when only the lines that matter are kept', (_, lines, text) => {
    const padded = [...frames((index) => `INFO request ${index}`), ...lines];
    const kept = linesWorthKeeping(padded).map((index) => padded[index]);
    expect(readLog(kept).telling.text).toBe(text);
    expect(kept).not.toContain('INFO request 0');
  });

  test('is not in a help whose start is cut off', () => {
    const help = [
      '      --strict   Exit with an error',
      '                 if permission denied',
      '  -v  Log each failure',
    ];
    expect(readLog(help).telling).toBeUndefined();
  });

  test('is absent from a log with no error', () => {
    expect(readLog(['INFO failed logins: 0', 'warming cache']).telling).toBeUndefined();
  });
});

describe('the line that explains it', () => {
  const refused = 'ERROR dial tcp 10.0.0.1:5432: connection refused';

  test('may be above it', () => {
    expect(readLog([refused, 'FATAL giving up']).known.text).toBe(refused);
  });

  test('may be a warning before a timeout, or the advice under the error', () => {
    const warning = 'WARN cannot connect to kafka:9092';
    expect(readLog([warning, 'TimeoutException: no metadata after 60000 ms']).known.text).toBe(warning);
    const advice = 'You must specify POSTGRES_PASSWORD to a non-empty value';
    expect(readLog(['Error: Database is uninitialized', advice]).known.text).toBe(advice);
  });

  test.each([
    ['an error that the program got over', [refused, 'INFO connected', 'FATAL no licence']],
    ['an error before one that has its own reason', [refused, 'FATAL cannot start: workers must be positive']],
    [
      "a client's error before the server's own",
      ['FATAL:  password authentication failed for user "a"', 'PANIC:  could not locate a valid checkpoint record'],
    ],
    ['lost telemetry', ['ERROR Failed to export spans: connection refused', 'FATAL startup failed']],
    ['what it can do without', ['WARN statsd: connection refused, metrics are off']],
    [
      "a note of nginx's start script",
      [
        '10-listen.sh: info: can not modify /etc/nginx/a.conf (read-only file system?)',
        'nginx: [emerg] still could not bind()',
      ],
    ],
    ['an error before a bug', [refused, 'panic: runtime error: index out of range']],
  ])('is not %s', (_, lines) => {
    expect(readLog(lines).known).toBeUndefined();
  });
});

test.each([
  ['listening on 127.0.0.1:8080', 8080, true],
  ['Uvicorn running on http://localhost:8000 (Press CTRL+C to quit)', 8000, true],
  ['Now listening on: http://[::]:7070', 7070, false],
  ['Tomcat started on port(s): 18888 (http)', 18888, false],
])('reads where a server listens: %s', (line, port, isLoopback) => {
  expect(readLog([line]).listeners).toMatchObject([{ port, isLoopback }]);
});

test('the server that an image sets itself up with is no listener', () => {
  expect(readLog(['listening on 127.0.0.1:5432', 'Temporary server stopped']).listeners).toEqual([]);
});

test('the line that says that it falls back is kept', () => {
  const lines = ['lookup flags: no such host', 'INFO using default flags', ...frames((n) => `INFO request ${n}`)];
  expect(linesWorthKeeping(lines)).toContain(1);
});

test('any log is read, and only its own lines are kept', () => {
  const pieces = LOGS.flatMap(([, lines]) => lines).flatMap((line) => [line, ...line.split(' ')]);
  const line = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary' }), fc.json()), {
    maxLength: 4,
  });
  const log = fc.array(
    line.map((words) => words.join(' ')),
    { maxLength: 20 },
  );
  fc.assert(
    fc.property(log, (lines) => linesWorthKeeping(lines).every((index) => lines[index].trim() !== '')),
    fuzzing(300),
  );
});
