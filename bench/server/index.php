<?php
// A page of a small shop, rendered by Twig from its cache of compiled templates. `bench/server/load` serves it.

error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
require 'Twig/autoload.php';

final class Product
{
    public function __construct(public string $name, public int $stock, private int $cents) {}

    public function getPrice(): float
    {
        return $this->cents / 100;
    }
}

$products = [];
for ($number = 1; $number <= (int) ($_GET['rows'] ?? 50); $number++) {
    $products[] = new Product("nuts & bolts <$number>", $number * 7 % 19, 199 + 3700 * $number);
}
$loader = new Twig\Loader\FilesystemLoader(__DIR__ . '/templates');
$twig = new Twig\Environment($loader, ['cache' => sys_get_temp_dir() . '/twig-page-' . PHP_VERSION]);
echo $twig->render('products.twig', ['title' => 'Products', 'products' => $products]);
