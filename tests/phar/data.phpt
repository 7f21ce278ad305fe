--TEST--
Tar and zip archives are written, compressed, changed and extracted
--FILE--
<?php
mkdir($directory = sys_get_temp_dir() . '/archives' . getmypid());
foreach (['tar', 'zip'] as $format) {
    $archive = new PharData("$directory/data.$format");
    $archive['a.txt'] = str_repeat('a', 1000);
    $archive['inner/b.txt'] = 'b';
    $archive['a.txt']->setMetadata(['k' => 1]);
    $format == 'zip' ? $archive->compressFiles(Phar::GZ) : $archive->compress(Phar::GZ);
    $archive->addFromString("c.txt", "c");
    $archive->delete("inner/b.txt");
    copy("$directory/data.$format", "$directory/copy.$format");
    $copy = new PharData("$directory/copy.$format");
    echo json_encode([scandir("phar://$directory/copy.$format"), $copy['a.txt']->getMetadata()]), "\n";
    $copy->extractTo($directory, 'a.txt', true);
    var_dump(filesize("$directory/a.txt"));
}
echo file_get_contents("phar://$directory/data.tar.gz/inner/b.txt"), "\n";
array_map(unlink(...), glob("$directory/*"));
rmdir($directory);
--EXPECT--
[["a.txt","c.txt"],{"k":1}]
int(1000)
[["a.txt","c.txt"],{"k":1}]
int(1000)
b
