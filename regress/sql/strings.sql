-- The string types, bytea and uuid, and their functions.
\pset null '∅'
CREATE TABLE codes (c char(4), v varchar(3));
INSERT INTO codes VALUES ('é', 'abc   '), ('ab  ', 'ü');
INSERT INTO codes VALUES ('abcde', NULL);
INSERT INTO codes VALUES (NULL, 'abcd');
SELECT c, c || '|', concat(c, '|'), length(c), octet_length(c), c = 'ab', c LIKE 'ab', v || '|' FROM codes ORDER BY c;
SELECT 'abcdef'::varchar(3), 'abc'::char, length(repeat('é', 40)::name), 'xyz'::"char", 65::"char", 'é'::"char";

CREATE TABLE words (w text);
INSERT INTO words VALUES (''), ('héllo wORLD'), ('  a,b,,c '), ('日本語'), (NULL);
SELECT w, length(w), upper(w), lower(w), initcap(w), reverse(w), ascii(w), md5(w) FROM words ORDER BY w;
SELECT left(w, 2), left(w, -2), right(w, 2), right(w, -2), substr(w, 2), substring(w FROM -1 FOR 4), position('l' IN w),
       overlay(w PLACING '##' FROM 2 FOR 1) FROM words ORDER BY w;
SELECT trim(w) || '|', ltrim(w, ' h日'), trim(TRAILING '語D' FROM w), lpad(w, 5, 'é.'), rpad(w, 5) || '|', translate(w, 'lé本', 'L_'),
       replace(w, ',', '; ') FROM words ORDER BY w;
SELECT split_part(w, ',', 2), split_part(w, ',', -1), string_to_array(w, ','), string_to_array(w, ',', ''), string_to_array(w, NULL),
       starts_with(w, 'hé') FROM words ORDER BY w;
SELECT * FROM string_to_table('a::b::', '::', 'b');
SELECT substr('abc', 1, -1);
SELECT split_part('a', ',', 0);
SELECT repeat('ab', 1000000000);
SELECT lpad('', 1000000000, 'x');
SELECT chr(233), repeat('ab', 3), repeat('ab', -1), unistr('\00e9\\'), length(normalize('é', NFD)), 'é' IS NFD NORMALIZED;
SELECT chr(0);

SELECT 'n' || 1 || true || 2.50, 'a' || NULL, concat('a', NULL, 1, true), concat_ws('-', 1, NULL, 'x'), concat_ws(',', VARIADIC ARRAY[1, 2]);
SELECT format('%s|%5s|%-5s|%*s|%%', 1, 'é', 'b', -3, 'c'), format('%2$I = %1$L, %L', 'it''s', 'Order'), format('%L %s.', NULL, NULL);
SELECT format('%s %s', 1);
SELECT format('%d', 1);
SELECT format('%I', NULL);
SELECT quote_ident('abc'), quote_ident('select'), quote_ident('a"b'), quote_literal('a\''b'), quote_literal(1.5), quote_nullable(NULL::int),
       parse_ident('A."B c"');

SELECT '\x41 42'::bytea, 'a\000\\'::bytea, length('\x0001'::bytea), substr('abcd'::bytea, 2, 2), 'a'::bytea || 'b', get_byte('\xff', 0),
       set_bit('\x00'::bytea, 7, 1), btrim('\x000100'::bytea, '\x00');
SELECT '\x4'::bytea;
SELECT get_byte('a', 1);
SET bytea_output = escape;
SELECT '\x005c41ff'::bytea;
RESET bytea_output;
SELECT encode('\x00ff41', 'hex'), encode('\x00ff41', 'base64'), encode('\x00ff41', 'escape'), decode('YW I=', 'base64'), crc32('abc');
SELECT sha256('abc'), convert_to('é', 'LATIN1'), convert_from('\xc3a9', 'UTF8');
SELECT decode('YQ', 'base64');
SELECT convert_from('\xff', 'UTF8');

SELECT '{A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}'::uuid, uuid_extract_version(gen_random_uuid()), uuid_extract_version(uuidv7()),
       uuid_extract_timestamp('017f22e2-79b0-7cc3-98c4-dc0c0c07398f');
SELECT 'a0eebc99'::uuid;
SELECT hashtext(w), hashtextextended(w || w, 7) FROM words ORDER BY w;
SELECT pg_input_is_valid('12', 'int'), pg_input_is_valid('12x', 'int'), pg_input_is_valid('100', 'numeric(3,1)');
