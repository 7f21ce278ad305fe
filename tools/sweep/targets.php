<?php
// What the sweep calls.

const EXTENSIONS = ['Core', 'standard', 'ctype', 'date', 'filter', 'hash', 'json', 'pcre', 'random', 'Reflection', 'SPL',
    'tokenizer', 'bcmath', 'mbstring', 'iconv', 'unicode', 'zlib', 'libxml', 'dom', 'SimpleXML', 'xml', 'xmlreader', 'xmlwriter'];

/** A function or method with one of these parameters reaches outside the process. */
const OUTSIDE_PARAMETERS = ['filename', 'directory', 'dir_handle', 'uri', 'dataIsURL', 'socket', 'command', 'process', 'hostname',
    'address', 'context', 'target', 'service', 'protocol', 'priority', 'ip', 'extension_filename', 'to_email'];

/** So do these, or else they end, stall or reconfigure the sweep. */
const LEFT_OUT = '/^(stream_(?!get_(contents|line|meta)|set_chunk|filter_(app|prep)end)|socket_|dns_|net_|ob_|output_|proc_|cli_|opcache_|spl_autoload|realpath|sapi_|ini_(set|alter))'
    . '|^(move_uploaded_file|rename|copy|glob|tmpfile|tempnam|readlink|linkinfo|umask|get_headers|mail|mb_send_mail|error_log|openlog|closelog)$'
    . '|^(syslog|exit|die|flush|putenv|set_time_limit|phpinfo|phpcredits|register_\w+|(set|restore)_\w+_handler|error_reporting)$'
    . '|^Hathi.(?!stats)|sleep|password_hash|hash_pbkdf2|header_register_callback|^(SplFile|\w*Directory|Filesystem|Glob)/';

/** Their outcomes change from run to run, or describe the runtime. */
const UNREPEATABLE = '/rand|shuffle|time$|uniqid|lcg|memory_|^gc_|^getmy|getrusage|gettimeofday|loadavg|^get_(declared|defined|loaded)'
    . '|getenv|^debug_|spl_object|^ini_get_all|get_resource|get_included|get_required|Secure|^ReflectionExtension|getlastmod/';

function staysInside(ReflectionFunctionAbstract $function): bool
{
    return !array_intersect(array_column($function->getParameters(), 'name'), OUTSIDE_PARAMETERS) && !str_ends_with($function->name, 'File');
}

/** @return list<string> the names of functions and classes */
function targets(): array
{
    $targets = [];
    foreach (array_filter(EXTENSIONS, extension_loaded(...)) as $name) {
        $extension = new ReflectionExtension($name);
        foreach ($extension->getFunctions() as $function) {
            if ($name === 'hash' && !str_contains($function->name, 'file') || staysInside($function)) {
                $targets[] = $function->name;
            }
        }
        foreach ($extension->getClasses() as $class) {
            if (!$class->isInterface() && !$class->isAbstract() && !$class->isEnum() && !$class->isSubclassOf(Throwable::class)) {
                $targets[] = $class->name;
            }
        }
    }
    return array_values(preg_grep(LEFT_OUT, $targets, PREG_GREP_INVERT));
}
