//! Random expressions. Each variable has a usual type, which a program now and then breaks.

pub struct Random(pub u64);

/// A usual type, and the letter that its variables are named with.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int = b'i' as isize,
    Float = b'f' as isize,
    Str = b's' as isize,
    Bool = b'b' as isize,
    List = b'l' as isize,
    Row = b'r' as isize,
    Node = b'n' as isize,
    Point = b'p' as isize,
    Closure = b'c' as isize,
    Open = b'o' as isize,
    Map = b'm' as isize,
    Fixed = b'x' as isize,
    Any = b'a' as isize,
}

pub const KINDS: [Kind; 13] = [
    Kind::Int,
    Kind::Float,
    Kind::Str,
    Kind::Bool,
    Kind::List,
    Kind::Row,
    Kind::Node,
    Kind::Point,
    Kind::Closure,
    Kind::Open,
    Kind::Map,
    Kind::Fixed,
    Kind::Any,
];

impl Kind {
    pub fn letter(self) -> char {
        self as u8 as char
    }

    /// Expressions with no parts, and with parts. `@i` is an integer, and `#i` a variable that usually is one.
    fn templates(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Kind::Int => (
                &["0", "1", "7", "-3", "$round", "$round % 5", "Node::STEP", "($round % 811 == 810 ? PHP_INT_MAX : 2)"],
                &[
                    "@i + @i",
                    "@i - @i",
                    "@i + @b",
                    "@b | @i",
                    "(@i . '') * 2",
                    "strlen(@i)",
                    "(['strlen', 'ord', 'crc32'][$round % 3])(@s)",
                    "@n->{'si' . ($round % 2 ? 'ze' : 'ZE')}(@i)",
                    "@n->{'cou' . ($round % 89 ? 'nt' : @s)}",
                    "$m0[$s0] ?? @i",
                    "isset(#m[$s0]) ? #m[$s0] : @i",
                    "array_key_exists($i0, $m0) ? $m0[$i0] : 2",
                    "@x[@i & 3]",
                    "@x[@i % 6] ?? 0",
                    "@i * @i % 1009",
                    "@i & @i",
                    "@i ^ @i",
                    "@i >> (@i & 7)",
                    "(@i & 255) << 3",
                    "~@i",
                    "-@i",
                    "@i % 13",
                    "intdiv(@i, @i | 64)",
                    "count(@l)",
                    "strlen(@s)",
                    "abs(@i)",
                    "max(@i, @i)",
                    "min(@i, 9)",
                    "ord(@s[0] ?? 'z')",
                    "#i++",
                    "--#i",
                    "@n->count",
                    "@n->size()",
                    "@n->size(@i)",
                    "@n->next?->count ?? 4",
                    "@n->late ?? 8",
                    "@r['id']",
                    "@l[0] ?? 1",
                    "@i <=> @i",
                    "@s <=> @s",
                    "(int) @f",
                    "(int) @s",
                    "@c(@i)",
                    "(fn($f) => $f(@i))(@c)",
                    "(fn($x) => $x + (@n)->add($x))(@i)",
                    "OBSERVES ? spl_object_id(@c) : 0",
                    "bump(#i)",
                    "bump(#i, #l)",
                    "Node::$total",
                    "pair(@i, @a)[0]",
                    "(#i += @i)",
                    "total(@i)",
                    "total(@i, @i, @i)",
                    "total(1, ...[@i, @i])",
                    "total(@i, ...@l)",
                    "(new Magic(@i))->absent(@a, @n)",
                    "Magic::absent(@i, @a)",
                    "[@n, 'size'](@i)",
                    "call_user_func([@n, 'size'], @i)",
                    "call_user_func_array(@c, [@i])",
                    "call_user_func_array([@n, 'size'], [@i])",
                    "@n->size(n: #i)",
                    "@n::STEP",
                    "@n->halves",
                    "#n->count++",
                    "strpos(@s, 'a') ?: 0",
                    "match (@i % 4) { 0 => @i, 1, 2 => 5, default => @i }",
                    "match (@s) { 'a', 'node' => 1, 'bc' => 2, default => 3 }",
                ],
            ),
            Kind::Float => (
                &["0.25", "-1.5", "$round / 8", "3.0"],
                &[
                    "@f + @f",
                    "@f * @i",
                    "@f - @f",
                    "@f / 3",
                    "@i / 4",
                    "sqrt(abs(@f))",
                    "@p->x",
                    "@p->y",
                    "@n->ratio",
                    "(float) @i",
                ],
            ),
            Kind::Str => (
                &["'a'", "'bc'", "''", "'12'", "'node'", "'a rather longer constant'"],
                &[
                    "@s . @s",
                    "@s . @i",
                    "@i . @s . 'k'",
                    "substr(@s, 1, 5)",
                    "(string) @i",
                    "@n->text()",
                    "@r['name']",
                    "chr(@i & 127)",
                    "@n::class",
                    "@s[-1] ?? ''",
                    "strtoupper(@s)",
                    "Node::class . 'x' . PHP_OS",
                ],
            ),
            Kind::Bool => (
                &["true", "false", "$round % 3 == 0", "$round > 1500", "$round % 97 == 1"],
                &[
                    "@i < @i",
                    "@i === @i",
                    "@f <= @f",
                    "@i == @f",
                    "@s === @s",
                    "@s == @s",
                    "@s === 'bc'",
                    "@s < @s",
                    "@a === @a",
                    "@a == null",
                    "@a !== false",
                    "!@a",
                    "@b && @b",
                    "@b || @b",
                    "@b == @b",
                    "isset(#l[@i])",
                    "isset(#r['extra'])",
                    "isset(#n->next->any)",
                    "empty(#r['list'])",
                    "empty(#a)",
                    "isset(#s[@i])",
                    "@n instanceof Leaf",
                    "@a instanceof Measured",
                    "@a instanceof Absent",
                    "@n === @n",
                    "@a instanceof (@n)",
                    "@l === []",
                    "@l === @l",
                    "[@r, @m] !== [@r, @m]",
                    "@n->next != null",
                    "is_int(@a)",
                    "is_array(@a)",
                    "(bool) @s",
                    "(bool) @l",
                    "array_key_exists('extra', @r)",
                    "array_key_exists(@i, @l)",
                    "in_array(@i, @l, true)",
                    "isset(#n->missing)",
                ],
            ),
            Kind::List => (
                &["[]", "[1, 2, 3]", "[$round]", "range(0, $round % 4)"],
                &[
                    "[@i, @i]",
                    "[@i, @i, @i]",
                    "pair(@i)",
                    "@n->list",
                    "@x->toArray()",
                    "@r['list']",
                    "array_slice(@l, 1, 4)",
                    "array_map(@c, array_slice(@l, 0, 3))",
                    "[...@l, @i]",
                    "[@i, ...@l]",
                    "rest(@a, ...@l)",
                    "(array) @i",
                ],
            ),
            Kind::Row => (
                &[
                    "['id' => 1, 'name' => 'one', 'list' => []]",
                    "['name' => 'two', 'id' => $round, 'list' => [4], 'extra' => null]",
                ],
                &[
                    "['id' => @i, 'name' => @s, 'list' => @l]",
                    "['id' => @i, 'name' => @s, 'list' => @l, 'extra' => @a]",
                    "@r + [@s => @i]",
                    "[@s => @a, 'id' => @i, 'name' => @s, 'list' => []]",
                    "[...@r, 'id' => @i]",
                ],
            ),
            Kind::Node => (
                &[
                    "new Node()",
                    "new Leaf($round)",
                    "new Node(2, 'any')",
                    "($round % 41 ? new Node(1) : new Magic(2))",
                    "($round > 1800 ? new Loud(3) : new Leaf())",
                ],
                &[
                    "new Node(@i, @a)",
                    "new Leaf(@i, @p)",
                    "new Loud(@i)",
                    "Leaf::make(@i)",
                    "@n->add(@i)",
                    "@n->with(@n)",
                    "@n->next ?? @n",
                    "clone @n",
                    "new (@n::class)(@i)",
                    "@n::make(@i)",
                ],
            ),
            Kind::Point => (&["new Point(1, 0.5)", "new Point($round, 2.0)"], &["new Point(@f, @f)", "@p->plus(@p)"]),
            Kind::Open => (&["new stdClass()", "(object) ['id' => 2]", "new Bag()"], &["(object) @r", "clone @o"]),
            Kind::Map => (
                &["[]", "array_flip(['a', 'bc', 7, 1, 'node' . $round % 3])", "[9 => 1, 0 => 2, -3 => $round]"],
                &["[@s => @i, @i => @i]", "@m + [@b => 1]", "array_slice(@m, 1, 5, true)"],
            ),
            Kind::Fixed => (
                &["SplFixedArray::fromArray([1, 2, 3, $round])", "SplFixedArray::fromArray(range(0, 3 + $round % 2))"],
                &["clone @x", "SplFixedArray::fromArray(@x->toArray())"],
            ),
            Kind::Closure => (
                &["fn($x) => $x + 1", "static fn(int $x): int => $x & 15", "abs(...)", "fn($x) => $round"],
                &[
                    "fn($x) => $x ^ @i",
                    "function ($x) use (&#i) { return $x; }",
                    "function ($x) use (&$i0, $l0) { return $i0++ + count($l0); }",
                    "@n->size(...)",
                ],
            ),
            Kind::Any => (
                &["null", "1", "'text'", "$round % 2 ? 1.5 : null", "$undefined ?? null"],
                &[
                    "@i",
                    "@f",
                    "@s",
                    "@b",
                    "@l",
                    "@r",
                    "@n",
                    "@p",
                    "@n->any",
                    "@o",
                    "@o->id ?? @o->name",
                    "@r['extra'] ?? @a",
                    "[@n, @p]",
                    "pair(@a, @a)[1]",
                    "array_pop(#l)",
                    "pause(@a)",
                    "@a ?: @a",
                    "Node::$shared[@i & 3] ?? null",
                ],
            ),
        }
    }
}

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn variable(&mut self, kind: Kind) -> String {
        format!("${}{}", kind.letter(), self.below(2))
    }

    pub fn leaf(&mut self, kind: Kind) -> String {
        format!("({})", self.pick(kind.templates().0))
    }

    pub fn expression(&mut self, kind: Kind, depth: u32) -> String {
        match self.below(100) {
            0 if depth > 0 => format!(
                "($round % 530 == 529 ? {} : {})",
                self.expression(Kind::Any, depth - 1),
                self.expression(kind, depth - 1)
            ),
            1..6 if depth > 0 => self.fill(&format!("(@b ? @{0} : @{0})", kind.letter()), depth - 1),
            6..55 if depth > 0 => {
                let template = self.pick(kind.templates().1);
                format!("({})", self.fill(template, depth - 1))
            }
            85.. => self.leaf(kind),
            _ => self.variable(kind),
        }
    }

    /// Replaces each `@x` and `#x`.
    pub fn fill(&mut self, template: &str, depth: u32) -> String {
        let (mut text, mut rest) = (String::new(), template.chars());
        while let Some(next) = rest.next() {
            let mut kind = || {
                rest.next()
                    .and_then(|letter| KINDS.into_iter().find(|kind| kind.letter() == letter))
                    .expect("a kind follows")
            };
            match next {
                '@' => text += &self.expression(kind(), depth),
                '#' => text += &self.variable(kind()),
                other => text.push(other),
            }
        }
        text
    }
}
