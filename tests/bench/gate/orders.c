/* orders TURNS: fills, indexes and queries a database. Its triggers call audit(), for TURNS each.
 */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static const char job[] =
    "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, price REAL);"
    "CREATE TRIGGER audited AFTER INSERT ON orders WHEN new.id % 1000 = 0"
    "  BEGIN SELECT audit(); END;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250000)"
    "  INSERT INTO orders SELECT i, printf('customer %d', i * 7919 % 50021), i % 977 FROM n;"
    "CREATE INDEX by_customer ON orders(customer);"
    "SELECT customer, sum(price) FROM orders GROUP BY 1 ORDER BY 2;"
    "SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.price < b.price;";

static void audit(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    (void)values;
    long turns = *(const long *)sqlite3_user_data(context);
    unsigned sum = 1;
    for (long i = 0; i < turns; i++)
        sum = sum * 31 + (sum >> 7);
    sqlite3_result_int64(context, sum);
}

int main(int argc, char **argv)
{
    long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) ||
        sqlite3_create_function(database, "audit", 0, SQLITE_UTF8, &turns, audit, NULL, NULL) ||
        sqlite3_exec(database, job, NULL, NULL, NULL)) {
        fprintf(stderr, "orders: %s\n", sqlite3_errmsg(database));
        return EXIT_FAILURE;
    }
    return sqlite3_close(database);
}
