<?php
// Makes new inputs from known ones.

final class Mutator
{
    private const LONGEST = 16 << 10;
    private const MOST_KEPT = 20000;
    private const NUMBERS = ['0', '1', '2', '3', '7', '-1', '00', '13', '60', '255', '256', '65536', '2147483647', '2147483648', '4294967295',
        '4294967296', '9223372036854775807', '9223372036854775808', '-9223372036854775808', '18446744073709551615', '1e999', '999999999999999'];
    private const BYTES = ["\0", "\xff", "\x80", "\r", "\n", "\r\n", "\t", ' ', "\xef\xbb\xbf", "\xc3\xa9", '\\', "\0\0\0\0", "\xff\xff\xff\xff",
        "\xff\xff\xff\x7f", "\0\0\0\x80", "\1\0\0\0", "\xff\xff"];

    private Random\Randomizer $random;
    /** @var list<string> */
    private array $inputs;
    /** @var list<string> */
    private array $words;
    private int $seeds;

    public function __construct(private Target $target, int $seed)
    {
        $this->random = new Random\Randomizer(new Random\Engine\Xoshiro256StarStar($seed));
        $this->inputs = array_values(array_filter(($target->seeds)(), $target->admits(...)));
        $this->seeds = count($this->inputs) ?: throw new LogicException("$target->name has no seeds");
        $this->words = explode('|', $target->words);
    }

    public function keep(string $input): bool
    {
        $this->inputs[count($this->inputs) < self::MOST_KEPT + $this->seeds ? count($this->inputs) : $this->seeds + $this->below(self::MOST_KEPT)] = $input;
        return true;
    }

    public function next(): string
    {
        do {
            $input = $this->known();
            do {
                $input = substr($this->target instanceof Programs ? $this->recombine($input) : $this->mutate($input), 0, self::LONGEST);
            } while ($this->below(2) === 0);
        } while (!$this->target->admits($input));
        return $input;
    }

    private function below(int $bound): int
    {
        return $this->random->getInt(0, max(0, $bound - 1));
    }

    private function pick(array $choices): mixed
    {
        return $choices[$this->below(count($choices))];
    }

    /** Half are seeds, so that inputs do not drift into noise. */
    private function known(): string
    {
        return $this->inputs[$this->below($this->below(2) ? $this->seeds : count($this->inputs))];
    }

    /** @return array{int, int} the start and length of some match of a pattern, or of a few bytes if it has none */
    private function span(string $text, string $pattern = '/(*FAIL)/'): array
    {
        $at = $this->below(strlen($text) + 1);
        $isFound = preg_match($pattern, $text, $found, PREG_OFFSET_CAPTURE, $at) || preg_match($pattern, $text, $found, PREG_OFFSET_CAPTURE);
        return $isFound ? [$found[0][1], strlen($found[0][0])] : [$at, 1 + $this->below(1 << $this->below(6))];
    }

    /** Replaces a match of a pattern with one from another input. */
    private function swap(string $input, string $pattern): string
    {
        return substr_replace($input, substr($other = $this->known(), ...$this->span($other, $pattern)), ...$this->span($input, $pattern));
    }

    private function mutate(string $input): string
    {
        [$at, $length] = $this->span($input);
        return match ($this->below(13)) {
            0 => substr_replace($input, '', $at, $length),
            1 => substr_replace($input, chr($this->below(256)), $at, 1),
            2 => substr_replace($input, $bytes = $this->pick(self::BYTES), $at, $this->below(2) * strlen($bytes)),
            3 => substr_replace($input, str_repeat(substr($input, $at, $length), 1 << $this->below(1 + $this->below(11))), $at, 0),
            4 => $this->below(4) ? $input . $this->pick($this->words) : substr($input, 0, $at),
            5 => substr_replace($input, $this->pick($this->words), $at, 0),
            6 => substr_replace($input, $this->pick($this->words), ...$this->span($input, '/\b\w+|\W/')),
            7, 8 => substr_replace($input, $this->pick(self::NUMBERS), ...$this->span($input, '/(?<!\d)\d+/')),
            9 => $this->swap($input, '/\b\w+|\W/'),
            10 => $this->swap($input, '/(?<=[;{}\n,])[^;{}\n,]+[;\n,]/'),
            11 => $this->swap($input, '/\{(?:[^{}]++|(?R))*\}|\[(?:[^][]++|(?R))*\]/'),
            12 => substr_replace($input, substr($other = $this->known(), ...$this->span($other)), $at, 0),
        };
    }

    /** Changes a program so that it mostly still compiles. */
    private function recombine(string $program): string
    {
        $statement = '/(?<=[;{}]\s)\s*[^;{}\n]+;/';
        $within = fn (string $pattern) => substr($program, ...$this->span($program, $pattern));
        $operand = '/(?<=[=(,] |[(\[]|return )(?:\$\w+|\d+|\'\w*\'|null|true)(?=[;,)\]])/';
        return match ($this->below(8)) {
            0 => substr_replace($program, '', ...$this->span($program, $statement)),
            1 => substr_replace($program, $within($statement), $this->span($program, $statement)[0], 0),
            2 => substr_replace($program, $within('/\$\w+/'), ...$this->span($program, '/\$\w+/')),
            3, 4 => substr_replace($program, strtr($this->pick($this->words), ['$a' => $within('/\$\w+/'), '$b' => $within('/\$\w+/')]), ...$this->span($program, $operand)),
            5 => substr_replace($program, strtr($this->pick($this->words), ['$a' => $within('/\$\w+/'), '$b' => $within('/\$\w+/')]) . ';', $this->span($program, $statement)[0], 0),
            6 => $this->swap($program, '/(?<= )(?:[-+*\/%.^|&]|<<|>>|\*\*|\?\?)(?==? )/'),
            7 => $this->swap($program, $statement),
        };
    }
}
