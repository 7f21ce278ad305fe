<?php
// Laravel's query builder and Eloquent, without a database: writes SQL and fills models (magic methods, casts).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Illuminate/Database/autoload.php';

use Illuminate\Database\Connection;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Query\{Builder, Grammars\MySqlGrammar, Processors\Processor};

final class User extends Model
{
    public $timestamps = false;
    protected $guarded = [];
    protected $casts = ['age' => 'int', 'tags' => 'array'];

    public function getLabelAttribute(): string
    {
        return $this->name . '!';
    }
}

$size = (int) ($argv[1] ?? 12_000);

$connection = new Connection(fn(): null => null);
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $query = new Builder($connection, new MySqlGrammar(), new Processor())
        ->from('users as u')->select('u.id', 'name')->join('orders', 'orders.user', '=', 'u.id')
        ->where('age', '>', $n)->where(fn(Builder $either): Builder => $either->whereIn('kind', [1, 2, $n])->orWhereNull('zone'))
        ->orderBy('name')->limit(10);
    $user = new User(['name' => "n$n", 'age' => "$n", 'tags' => ['a']]);
    $user->age = $user->age + 1;
    $checksum = crc32($checksum . $query->toSql() . count($query->getBindings()) . $user->label . $user->toJson());
}
echo $checksum, "\n";
