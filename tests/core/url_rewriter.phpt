--TEST--
Variables added to links and forms
--FILE--
<?php
ini_set('url_rewriter.tags', 'a=href,form=');
output_add_rewrite_var('k', 'a b');
echo '<a href="p.php?x=1#top">p</a> <a href="http://elsewhere.example/">q</a> <form action="">', "\n";
--EXPECT--
<a href="p.php?x=1&k=a%20b#top">p</a> <a href="http://elsewhere.example/">q</a> <form action=""><input type="hidden" name="k" value="a b" />
