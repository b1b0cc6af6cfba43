// A program outside the project: strings, callbacks and exceptions cross between it and an installed Lakelet.
#include <lakelet/lakelet.h>

#include <iostream>

int main() {
  lakelet::Lake lake = lakelet::open("lake");
  lake.sql("CREATE TABLE orders AS SELECT 30 AS amount");
  lake.create_view("revenue", "SELECT sum(amount) AS total FROM orders");
  lake.sql("INSERT INTO orders VALUES (?)", {std::int64_t{12}});
  lake.refresh();
  lake.table("revenue").scan().for_each_row([](auto row) { std::cout << std::stod(*row[0]) / 4 << '\n'; });
  try {
    lake.table("missing");
  } catch (const lakelet::NotFoundError&) {
    std::cout << "not found\n";
  }
}
