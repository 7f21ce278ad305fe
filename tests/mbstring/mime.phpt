--TEST--
Header words and UTF-7
--FILE--
<?php
echo mb_encode_mimeheader('Re: café', 'UTF-8'), ' ', iconv_mime_decode('=?ISO-8859-1?Q?caf=E9?= =?UTF-8?B?IOKCrA==?=', 0, 'UTF-8'), "\n";
echo mb_convert_encoding('A é & b', 'UTF7-IMAP'), ' ', mb_convert_encoding('A+AOk-', 'UTF-8', 'UTF-7'), "\n";
--EXPECT--
Re: =?UTF-8?B?Y2Fmw6k=?= café €
A &AOk- &- b Aé
