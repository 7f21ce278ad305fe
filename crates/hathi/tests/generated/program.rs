//! Random statements, functions, and the loop that runs them.

use crate::expressions::{KINDS, Kind, Random};

const FUNCTIONS: usize = 4;

const SIMPLE: &[&str] = &[
    "#i += @i;",
    "#i++;",
    "#f *= @f;",
    "#f -= @i;",
    "#s .= @s; #s = substr(#s, 0, 9);",
    "#s .= @i;",
    "#l[] = @i;",
    "#l[@i & 3] = @i;",
    "#l[0] = #l;",
    "#l[1] ??= 5;",
    "#r['id'] += @i;",
    "#r['id']++;",
    "#r['name'] .= 'z';",
    "#r['list'][] = @i;",
    "#r['extra'] = @a;",
    "#r['deep'][@i & 1][] = @s;",
    "#r[@s] = @i;",
    "unset(#r['extra']);",
    "unset(#l[@i & 3]);",
    "unset(#a);",
    "$m0[$s0] = ($m0[$s0] ?? 0) + @i;",
    "#m[$i0] = (#m[$i0] ?? 0) + 1;",
    "$r0['deep'][$s0] = ($r0['deep'][$s0] ?? 0) + 1;",
    "#m[$s0] ??= @i;",
    "#m[@b] = @i;",
    "unset(#m[$s0]);",
    "#m[$s0] = &#i;",
    "#l[] = &#i;",
    "#x[@i & 3] = @i;",
    "#x[@i % 5] += @i;",
    "#n->any = @x; #n->any[1] = @a;",
    "#x[0] = @x; #x[0][@i & 3] = @i;",
    "#i += @b;",
    "next(#r); note(key(#r));",
    "#n->count = @i;",
    "#n->count += 2;",
    "#n->any = @a;",
    "#n->next = @n;",
    "#n->ratio = @i;",
    "#n->ratio *= @f;",
    "#n->list[] = @i;",
    "#n->list = @l;",
    "#n->late = @i;",
    "#n->add(@a)->add(1);",
    "Node::$total += @i & 3;",
    "Node::$shared[@i & 3] = @a;",
    "[#i, #a] = pair(@i, @a);",
    "[#n, #n] = [@n, @n];",
    "['id' => #i, 'name' => #s] = @r;",
    "#a = #i = @i;",
    "#a = (#n->any = @s);",
    "#i = &#i;",
    "#l = &#n->list;",
    "#a = &#r['extra'];",
    "array_shift(#l);",
    "sort(#l);",
    "array_push(#l, @i);",
    "note(@a);",
    "note(@i, @s);",
    "note(@n);",
    "@n;",
    "@p;",
    "if ($round % 211 == 7) { throw new Exception(@s); }",
    "static $kept = 0; #i = ++$kept;",
    "global $shared; $shared = @i; #i = $shared;",
    "#p = #p->plus(@p);",
    "#p = @p->plus(new Point(@f, 1.0));",
    "#n = new Node(@i, #n->any);",
    "#s[@i & 1] = 'q';",
    "#o->name = @s;",
    "#o->id = @i; #o->id++;",
    "#o->list[] = @a;",
    "#o->{@s} = @a;",
    "unset(#o->id);",
    "#o = new stdClass();",
    "#n->halves = @i;",
    "#n->any = new Magic(1); #n->any[@i] = @a;",
    "#i = &#n->count; #n->count = @a;",
    "(fn() => [$n0, $l0])();",
    "new Node(0, new Loud(@i));",
    "[new Loud(@i), @n];",
    "rest(@i, @a, @n);",
    "note(...[@a, @i]);",
];

/// `%B` is a block, and `%N` a name of the statement's own.
const COMPOUND: &[&str] = &[
    "if (@b) %B",
    "if (@b) %B else %B",
    "if (isset($m0[$s0])) { %B #i = $m0[$s0]; } else { %B $m0[$s0] = 1; }",
    "if (@a) %B elseif (@i) %B",
    "for (%N = 0; %N < 3; %N++) %B",
    "%N = @i & 3; while (%N-- > 0) %B",
    "%N = 0; do %B while (++%N < 2 && @b);",
    "foreach (array_slice(@l, 0, 4) as #a) %B",
    "foreach (@r as #a => %N) %B",
    "foreach ([@n, @n] as #i => #n) %B",
    "foreach (items([@i, @i]) as #i) %B",
    "%N = [1, 2]; foreach (%N as &#i) %B",
    "%N = @r; foreach (%N as #s => &#a) { unset(%N['name']); %B }",
    "%N = [@s => 1, 9 => 2, 'k' => 3, 4 => 4]; unset(%N[9]); foreach (%N as #a => #i) %B",
    "foreach (through(@l, items([@n])) as #i => #a) %B",
    "for (%N = items([@i, @a]); %N->valid(); %N->next()) { #a = %N->current(); %B }",
    "%N = echoes(); #a = %N->send(@a); %B note(%N->send(@i), %N->key());",
    "for (%N = 0; %N < 4; %N++) { if (@b) continue; %B if (@b) break; }",
    "try %B catch (Throwable $error) { caught($error); }",
    "try %B finally %B",
    "switch (@i % 4) { case 0: %B case 1: %B break; default: %B }",
    "if (@b) { note(#a); return @i; }",
];

/// A program either records when objects go, or has the collector on.
pub fn collects_cycles(seed: u64) -> bool {
    seed % 2 == 1
}

struct Writer {
    random: Random,
    names: usize,
    /// How many functions may be called: those before the one being written.
    callable: usize,
    has_static: bool,
}

impl Writer {
    fn statement(&mut self, depth: u32) -> String {
        let template = match self.random.below(20) {
            0..5 if depth > 0 => self.random.pick(COMPOUND).into(),
            5 if self.callable > 0 && depth > 1 => {
                format!("#i = f{}($round, @i, @l, @n, @a);", self.random.below(self.callable))
            }
            6..12 => format!("#{0} = @{0};", self.random.pick(&KINDS).letter()),
            _ => self.random.pick(SIMPLE).into(),
        };
        if template.starts_with("static") && std::mem::replace(&mut self.has_static, true) {
            return String::new();
        }
        self.names += 1;
        let filled = self.random.fill(&template.replace("%N", &format!("$v{}", self.names)), 2);
        let mut pieces = filled.split("%B");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| format!("{text}{{\n{}}}{piece}", self.statements(2, depth - 1)))
    }

    fn statements(&mut self, most: usize, depth: u32) -> String {
        (0..=self.random.below(most)).map(|_| self.statement(depth) + "\n").collect()
    }

    /// Statements, with the variables that they use set before and recorded after.
    fn body(&mut self, most: usize, given: &[&str]) -> String {
        self.has_static = false;
        let statements = self.statements(most, 2);
        let (mut before, mut recorded) = (String::new(), Vec::new());
        for (kind, name) in
            KINDS.into_iter().flat_map(|kind| [0, 1].map(|number| (kind, format!("${}{number}", kind.letter()))))
        {
            if statements.contains(&name) && !given.contains(&&*name) {
                before += &format!("{name} = {};\n", self.random.leaf(kind));
            }
            if statements.contains(&name) && (kind == Kind::Int || self.random.below(3) == 0) {
                recorded.push(format!("{name} ?? null"));
            }
        }
        format!("{before}{statements}note({});\n", recorded.join(", "))
    }
}

pub fn generate(seed: u64) -> String {
    let mut writer = Writer { random: Random(seed), names: 0, callable: 0, has_static: false };
    let observes = !collects_cycles(seed);
    let mut text = format!("{}const OBSERVES = {observes};\nOBSERVES && gc_disable();\n", include_str!("prelude.php"));
    for number in 0..FUNCTIONS {
        let parameters = writer
            .random
            .pick(&["$round, $i0, $l0, $n0, $a0", "int $round, int $i0, array $l0, Measured $n0, $a0 = null"]);
        let body = writer.body(2 + 4 * number, &["$i0", "$l0", "$n0", "$a0"]);
        text += &format!("function f{number}({parameters}) {{\n{body}return $round;\n}}\n");
        writer.callable += 1;
    }
    let calls: String = (0..FUNCTIONS).map(|number| format!("try {{ note(f{number}($round, $round % 9, [3, 4], Node::make(1), 'a')); }} catch (Throwable $error) {{ caught($error); }}\n")).collect();
    let driver = writer.random.pick(&["$all($round);", "for ($fiber = new Fiber($all), $sent = $fiber->start($round); !$fiber->isTerminated();) { $sent = $fiber->resume($sent); }"]);
    let top_level = writer.body(6, &[]).replace("return ", "$returned = ");
    format!(
        "{text}$all = function ($round) {{\n{calls}}};
for ($round = 0; $round < $argv[1]; $round++) {{
{driver}
try {{\n{top_level}}} catch (Throwable $error) {{ caught($error); }}
Node::$shared = [];
if ($round % 100 == 99) {{ echo $digest, ' ', Node::$total, \"\\n\"; }}
if (!OBSERVES && $round % 1250 == 50) {{
    gc_collect_cycles();
    echo memory_get_usage() > ($earlier ?? PHP_INT_MAX - 30000) + 30000 ? 'grew' : 'flat', \"\\n\";
    $earlier = $round > 50 ? memory_get_usage() : null;
}}
}}
echo $digest, \" done\\n\";\n"
    )
}
