--TEST--
SimpleXML reads and writes through properties and offsets
--FILE--
<?php
$shelf = simplexml_load_string('<shelf id="7"><book>One</book><book lang="fr">Deux</book></shelf>');
var_dump((int) $shelf['id'], count($shelf->book), (string) $shelf->book[1]['lang'], isset($shelf->disc));
$shelf->book[0] = 'Uno';
$shelf->owner->name = 'Ada';
unset($shelf->book[1]);
echo $shelf->asXML(), json_encode($shelf), "\n";
--EXPECT--
int(7)
int(2)
string(2) "fr"
bool(false)
<?xml version="1.0"?>
<shelf id="7"><book>Uno</book><owner><name>Ada</name></owner></shelf>
{"@attributes":{"id":"7"},"book":"Uno","owner":{"name":"Ada"}}
