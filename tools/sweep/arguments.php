<?php
// Seeded arguments. Each is PHP source, so that a report can be pasted into a script.

interface Marked { const MARK = 1; }
trait Mixin { public function mixed(int ...$rest): void {} }
enum Suit: string { case Hearts = 'h'; case Spades = 's'; }

/** A class with one of everything. */
#[AllowDynamicProperties]
class Sample implements Marked
{
    use Mixin;

    final protected const int LIMIT = 3;
    public static $shared = [1];
    public $a = 1;
    protected ?string $b = 'two';
    private int|float $c = 3.5;
    public string $hooked { get => 'h'; }

    public function __construct(public readonly int $id = 7) {}
    public function __toString(): string { return 'sample'; }
    public static function make(?Sample $other = null, &$out = self::LIMIT): static { return new static(); }
}

function counting(): Generator { yield 1; yield 'k' => 2; yield [3]; }
function selfHolding(): array { $array = [1]; $array[] = &$array; return $array; }
function nested(int $depth): array { for ($array = []; $depth--;) $array = [$array]; return $array; }

function memory(): mixed { fwrite($stream = fopen('php://memory', 'r+'), "a,\"b\nc\",1\n\nend"); rewind($stream); return $stream; }
const MARKUP = '<r xmlns:n="u" id="1"><a n:k="v">t<b/><![CDATA[c]]></a><!--d--><?p q?><n:a/></r>';
function document(): DOMDocument { static $document = new DOMDocument(); $document->firstChild ?? $document->loadXML(MARKUP); return $document; }
function node(string $path): mixed { return new DOMXPath(document())->query($path)[0] ?? document()->createElement('e'); }

/** Changes whatever the running call works on. */
function meddle(): int
{
    global $subject, $arguments;
    foreach ($arguments as &$argument) {
        $argument = is_array($argument) ? range(1, 20) : null;
    }
    foreach (['pop' => [], 'extract' => [], 'exchangeArray' => [[]], 'setSize' => [0], 'removeAll' => [$subject]] as $method => $with) {
        is_object($subject) && method_exists($subject, $method) && $subject->$method(...$with);
    }
    return 1;
}

class Meddler
{
    public function __toString(): string { return (string) meddle(); }
    public function __serialize(): array { return [meddle()]; }
    public function __debugInfo(): array { return [meddle()]; }
}

const PLAIN = [
    'int' => ['0', '1', '2', '3', '-1', '-2', '4', '5', '8', '10', '16', '-7', '64', '100', '255', '1000', '2021', '86400', '1700000000'],
    'float' => ['0.0', '-0.0', '1.0', '1.5', '-2.5', '0.1', '1234.5678', '1e15', '1e-7', '0.5', '99.995', '1e25', 'INF', 'NAN'],
    'bool' => ['true', 'false'],
    'null' => ['null'],
    'array' => ['[]', '[1]', '[3, 1, 2]', '["a" => 1, "b" => 2, "c" => 1]', '["b", "a", "B", "10", "9"]', '[5 => "x", 2 => "y", "k" => null]',
        '[[1, 2], [3, 4]]', '[["id" => 1, "a" => "p"], ["id" => 2, "a" => "q"]]', '[1.5, "1.5", true, 0]', '["a" => ["b" => 1], 0 => "a"]',
        '["a" => "b", "ab" => "c", "" => "d"]', '[-3 => 1, 2]', '["x10", "x9", "X1"]', '[new Sample()]'],
    'callable' => ['fn (...$a) => $a', 'fn (...$a) => ($a[0] ?? 0) <=> ($a[1] ?? 0)', 'fn (...$a) => true', 'fn (...$a) => "r"', '"strlen"',
        'fn () => throw new Exception("x")'],
    'object' => ['new stdClass()', 'new Sample()', '(object) ["a" => 1, 5 => 2]', 'Suit::Hearts', 'new ArrayObject([1, 2])'],
    'string' => ['""', '"a"', '"b"', '"abc"', '" "', '","', '"0"', '"12"', '"-1.5e3"', '"Hello World"', '"a,b,,c"', '"aXbxa"', '"a..f"',
        '"h\xc3\xa9\xe2\x82\xac"', '"Sample"', '"make"', '"id"', '"/usr/lib/a.tar.gz"', '"ff0A"', '"1.2.0-rc1"'],
];

const EXTREME = [
    'int' => ['PHP_INT_MAX', 'PHP_INT_MIN', 'PHP_INT_MAX - 1', '-PHP_INT_MAX', '1 << 31', '-(1 << 31)', '1 << 32', '(1 << 31) - 1', '1 << 62', '1 << 40'],
    'float' => ['PHP_FLOAT_MAX', '-PHP_FLOAT_MAX', '5e-324', '-INF', 'NAN', '9.3e18'],
    'array' => ['selfHolding()', 'nested(20000)', '[PHP_INT_MAX => 1]', '[PHP_INT_MIN => 1]', 'range(0, 3000)', '[new Meddler(), new Meddler()]',
        '[NAN, 1, "a", null, [], 2.5]', '[PHP_INT_MAX, PHP_INT_MIN, PHP_INT_MAX]'],
    'callable' => ['fn (...$a) => meddle()', 'fn (...$a) => Fiber::suspend()', 'fn (...$a) => gc_collect_cycles()', 'fn (&...$a) => $a[0] = null'],
    'object' => ['new Meddler()', 'counting()', 'fn () => 1', '$GLOBALS["subject"]'],
    'string' => ['str_repeat("a", 20000)', 'str_repeat("(", 20000)', 'str_repeat("9", 400)', '"\xff\xfe\xc3"', '"-9223372036854775808"', '"x\0y"', 'new Meddler()'],
];

/** Pieces that strings are joined from, by a pattern for `function parameter`. */
const GRAMMARS = [
    '/printf format|scanf format/' => '%s|%d|%5d|%-5s|%05.2f|%e|%x|%b|%c|%u|%2$s|%\'*8s|%+d|%.3s|%g|%%|%|%[a-c]|%*d| |a|%o|%10.4G|%n|%2147483646$s',
    '/pack format/' => 'a|A|h|H|c|C|s|n|v|N|V|J|P|q|e|E|g|x|X|Z|@|2|*|/|k|0|2147483647',
    '/(date|Date|time).* format/' => 'Y|m|d|H|i|s|y|D|M|j|n|e|T|P|U|u|v|A|g|z|!|+|-| |:|\\|%a|%R|%y|%d|%H',
    '/ (datetime|modifier)$/' => '2021-03-14|12:30|23:59:59.5| | | | |+1 day|last day of|next monday|UTC|+02:00|Europe/Oslo|@86400|noon|3pm|Feb|1999|5/6|ago|T|'
        . 'first friday of|this week|31|-3 weekdays|tomorrow|EST|2020W10|14.3.21|2 months',
    '/ (duration|specification)$/' => 'P|P|1Y|2M|3D|1W|T|4H|5S|/|R2|2012-07-01T00:00:00Z',
    '/ timezone(Id)?$/' => 'UTC|Europe/Oslo|+01:30|EST|-5|x',
    '/(preg_\w+|Regex\w+::\w+) (pattern|regex)/' => ['"/a/"', '"/(a)(x)?(b)?/"', '"/(?<n>\\\\w)/i"', '"//"', '"/\\\\b/u"', '"/^|$/m"', '"/(/"', '"a"', '"/,/"', '"{\\\\d*}"', '"/a\\\\K/"'],
    '/preg_\w+ replacement/' => '$0|\\1|${1}|$|\\|x|$10',
    '/json_\w+ json/' => '[|]|{|}|"a"|:|,|1|-0|1.5e2|null|TRUE|"\\u00e9"|"\\ud800"| |""|12345678901234567890',
    '/unserialize data/' => 'a:1:{|a:2:{|i:0;|i:1;|s:1:"a";|}|N;|b:1;|d:0.5;|O:8:"stdClass":1:{|R:1;|r:1;|x:|m:|;|E:11:"Suit:Hearts";|i:-|a:0:{}',
    '/(html|strip_tags|nl2br)\w* (string|allowed_tags)/' => '<|>|<b>|</b>|<a href="x>y">|&|&amp;|&#39;|&#x41;|&eacute;|&apos;|"|\'|<!--|-->|<?|?>|a| |<br/>|<!|' . "\xc3\xa9|\xff|\n",
    '/parse_(url|str)|filter_var (value)/' => 'http:|//|a.b|:80|/p|?|q=1|&|a[]=|a[b]=|[|#|@|u:p|%41|+|.|1|::|0x1F|-| |=',
    '/csv string/' => 'a|,|"|""| |\\|;|' . "\n",
    '/ini_string/' => 'a|=|1|"|[s]|[]|;|on|null|E_ALL|&|${x}| |\'|' . "\n|\n",
    '/ (code|source)$|highlight_string string/' => '<?php |$a|"|\'|{|}|/*|*/|<<<A' . "\n|\nA|" . '?>|1.5|->|fn| |\\b|#[|`',
    '/ (algo)$/' => ['"md5"', '"sha256"', '"crc32b"', '"crc32c"', '"crc32"', '"xxh3"', '"murmur3f"', '"tiger128,4"', '"x"'],
    '/ (\w*encoding|charset)$/' => ['"UTF-8"', '"ISO-8859-1"', '"SJIS"', '"UTF-16"', '"x"'],
    '/filter\w* (filter|options)/' => ['257', '258', '259', '273', '274', '275', '277', '515', '516', '518', '519', '520', '522', '134217728'],
    '/ (qualifiedName|localName|prefix|namespace)$/' => ['"a"', '"n:a"', '"n"', '"u"', '"*"', '"xmlns"', '"xmlns:n"', '"id"', '""'],
    '/(xpath|XPath)\S* expression/' => '/|//|a|*|@|[|]|1|.|..|(|)|text()|count(|last()|n:|=|\'|substring(.,|,|-1e9',
    '/(XML|HTML|xml_parse|load_string)\S* (source|data)$/' => '<a>|</a>|<b c="d"/>|t|&amp;|&#0;|<!--|-->|<![CDATA[|]]>|<p>|<table>|<a xmlns="u">',
    '/ filter_name$/' => ['"string.rot13"', '"convert.base64-encode"', '"convert.quoted-printable-decode"', '"zlib.inflate"', '"dechunk"', '"convert.iconv.UTF-8/UTF-16"'],
    '/metaphone|soundex/' => 'a|b|c|d|e|g|gh|h|i|k|m|n|o|p|s|sch|t|th|w|x|y|z| ',
    '/ (string|text)$/' => 'a|bc|Word| |  |-|_|\\|\\n|\'|%20|=|=3D|1|.|Z|' . "\n|\r\n|\t|\xc3\xa9",
];

const INSTANCES = [
    'DateTime' => ['new DateTime("2021-01-31 12:00 UTC")', 'new DateTime("2020-03-29 01:30 Europe/Oslo")', 'new DateTime("1969-12-31 23:59:59.5 -03:30")'],
    'DateTimeImmutable' => ['new DateTimeImmutable("2020-02-29 EST")', 'new DateTimeImmutable("2021-10-31 00:30 Europe/Oslo")'],
    'DateTimeZone' => ['new DateTimeZone("UTC")', 'new DateTimeZone("America/Lima")', 'new DateTimeZone("+05:45")', 'new DateTimeZone("CEST")'],
    'DateInterval' => ['new DateInterval("P1M2DT3H")', 'DateInterval::createFromDateString("next weekday")', 'date_create("2021-03-31")->diff(date_create("2020-02-01"))'],
    'DatePeriod' => ['new DatePeriod(new DateTime("2020-01-31"), new DateInterval("P1M"), 2)'],
    'DOMDocument' => ['document()', 'new DOMDocument()'],
    'DOMElement' => ['node("/*")', 'node("//a")', 'node("//b")', 'new DOMElement("e")'],
    'DOMText' => ['document()->createTextNode("text")', 'node("//text()")'],
    'DOMAttr' => ['node("//@*")', 'new DOMAttr("k")'],
    'DOMDocumentFragment' => ['document()->createDocumentFragment()'],
    'DOMNodeList' => ['document()->getElementsByTagName("*")'],
    'SimpleXMLElement' => ['simplexml_load_string(MARKUP)', 'simplexml_load_string(MARKUP)->a', 'simplexml_load_string(MARKUP)->attributes()'],
    'SimpleXMLIterator' => ['new SimpleXMLIterator(MARKUP)'],
    'XMLParser' => ['xml_parser_create()', 'xml_parser_create_ns()'],
    'XMLReader' => ['XMLReader::fromString(MARKUP)'],
    'XMLWriter' => ['XMLWriter::toMemory()'],
    'HashContext' => ['hash_init("md5")', 'hash_init("sha1", HASH_HMAC, "k")'],
    'ArrayObject' => ['new ArrayObject([3, "a" => 1, 2])'],
    'ArrayIterator' => ['new ArrayIterator([3, "a" => 1, 2])', 'new ArrayIterator([])'],
    'RecursiveArrayIterator' => ['new RecursiveArrayIterator([1, [2, [3]], "a" => [], "b"])'],
    'Generator' => ['counting()'],
    'Closure' => ['fn ($a = 1) => $a', 'strlen(...)', '(new Sample())->mixed(...)'],
    'WeakReference' => ['WeakReference::create(Suit::Hearts)'],
    'InternalIterator' => ['SplFixedArray::fromArray([1, 2])->getIterator()'],
    'SplFixedArray' => ['SplFixedArray::fromArray([1, "b", null])'],
    'SplObjectStorage' => ['new SplObjectStorage()'],
    'RoundingMode' => ['RoundingMode::HalfEven', 'RoundingMode::TowardsZero', 'RoundingMode::PositiveInfinity'],
    'Random\Engine\Mt19937' => ['new Random\Engine\Mt19937(5)'],
    'Random\Engine\Xoshiro256StarStar' => ['new Random\Engine\Xoshiro256StarStar(5)'],
    'Random\Engine\PcgOneseq128XslRr64' => ['new Random\Engine\PcgOneseq128XslRr64(5)'],
    'Random\Randomizer' => ['new Random\Randomizer(new Random\Engine\Mt19937(5))', 'new Random\Randomizer(new Random\Engine\Xoshiro256StarStar(5))'],
    'ReflectionClass' => ['new ReflectionClass("Sample")', 'new ReflectionClass("Suit")', 'new ReflectionClass("Mixin")', 'new ReflectionClass("Countable")'],
    'ReflectionEnum' => ['new ReflectionEnum("Suit")'],
    'ReflectionEnumBackedCase' => ['new ReflectionEnumBackedCase("Suit", "Hearts")'],
    'ReflectionMethod' => ['new ReflectionMethod("Sample", "make")', 'new ReflectionMethod("Sample", "mixed")', 'new ReflectionMethod("ArrayObject", "count")'],
    'ReflectionFunction' => ['new ReflectionFunction("counting")', 'new ReflectionFunction("str_pad")', 'new ReflectionFunction(Sample::make(...))'],
    'ReflectionProperty' => ['new ReflectionProperty("Sample", "c")', 'new ReflectionProperty("Sample", "hooked")', 'new ReflectionProperty("Sample", "shared")', 'new ReflectionProperty("Sample", "id")'],
    'ReflectionParameter' => ['new ReflectionParameter(["Sample", "make"], 0)', 'new ReflectionParameter(["Sample", "make"], 1)', 'new ReflectionParameter("str_pad", 3)'],
    'ReflectionClassConstant' => ['new ReflectionClassConstant("Sample", "LIMIT")'],
    'ReflectionNamedType' => ['(new ReflectionProperty("Sample", "b"))->getType()'],
    'ReflectionUnionType' => ['(new ReflectionProperty("Sample", "c"))->getType()'],
    'ReflectionAttribute' => ['(new ReflectionClass("Sample"))->getAttributes()[0]'],
];

final class Arguments
{
    public function __construct(private int $state, private bool $extreme) {}

    public function below(int $bound): int
    {
        $this->state = ($this->state * 48271 + 11) % 2147483647;
        return intdiv($this->state, 7) % $bound;
    }

    public function pick(array $choices): mixed
    {
        return $choices[$this->below(count($choices))];
    }

    /** @return list<string> */
    public function for(ReflectionFunctionAbstract $function, string $name): array
    {
        $sources = [];
        foreach ($function->getParameters() as $parameter) {
            if ($parameter->isOptional() && $this->below(4) === 0) {
                break;
            }
            do {
                $sources[] = $this->ofType((string) $parameter->getType(), "$name $parameter->name");
            } while ($parameter->isVariadic() && $this->below(2) === 0);
        }
        return $sources;
    }

    public function instance(string $class): ?string
    {
        $known = array_filter(INSTANCES, fn ($name) => is_a($name, $class, true), ARRAY_FILTER_USE_KEY);
        return $known ? $this->pick(INSTANCES[$class] ?? array_merge(...array_values($known))) : null;
    }

    private function ofType(string $declared, string $place): string
    {
        if (str_ends_with($place, ' stream')) {
            return 'memory()';
        }
        $isOpen = in_array($declared, ['', 'mixed'], true) || $this->extreme && $this->below(12) === 0;
        $type = $this->pick($isOpen ? [...array_keys(PLAIN), 'int', 'string', 'string'] : explode('|', strtr($declared, ['?' => 'null|', 'false' => 'bool'])));
        if ($this->extreme && isset(EXTREME[$type]) && $this->below(5) < 2) {
            return $this->pick(EXTREME[$type]);
        }
        $grammar = array_find(GRAMMARS, fn ($_, $pattern) => preg_match($pattern, $place));
        if (is_array($grammar) && $type === ($grammar[0][0] === '"' ? 'string' : 'int')) {
            return $this->pick($grammar);
        }
        if (is_string($grammar) && $type === 'string' && $this->below(4) > 0) {
            $pieces = array_map(fn () => $this->pick(explode('|', $grammar)), range(0, $this->below(6)));
            return '"' . addcslashes(implode($pieces), "\0..\37\"$\\\177..\377") . '"';
        }
        return isset(PLAIN[$type]) ? $this->pick(PLAIN[$type]) : $this->instance($type === 'iterable' ? 'Traversable' : $type) ?? 'null';
    }
}
