--TEST--
Entities and tags
--FILE--
<?php
echo htmlspecialchars("<a href='x'>&amp; \xff</a>"), "\n", htmlspecialchars('&amp; &bogus; "', ENT_NOQUOTES, 'UTF-8', false), "\n";
echo htmlentities('café € <'), "\n", html_entity_decode('&eacute; &#x41; &apos; &#39; &hearts;'), "\n";
echo html_entity_decode('&apos;&NotEqualTilde;', ENT_QUOTES | ENT_HTML5), htmlspecialchars_decode('&lt;&eacute;'), "\n";
echo strip_tags('<p title="a>b">One <b>two</b><!-- x --> 1 < 2</p>', ['b']), "\n";
--EXPECT--
&lt;a href=&#039;x&#039;&gt;&amp;amp; �&lt;/a&gt;
&amp; &amp;bogus; "
caf&eacute; &euro; &lt;
é A &apos; ' ♥
'≂̸<&eacute;
One <b>two</b> 1 < 2
