SELECT id FROM visit WHERE guest = 5 ORDER BY id;
SELECT id FROM visit WHERE room = 'room 5' ORDER BY id;
SELECT id FROM visit WHERE id * 2 = 10;
REINDEX INDEX by_double;
SELECT id FROM visit WHERE id * 2 = 18002;
