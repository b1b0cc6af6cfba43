"""A retailer's star schema, the marts over it, and the changes that rounds make to it. Every run makes the same ones.

`sales` holds the facts, in order of time. Its dimensions are 1,000 stores, a calendar of four years, a product for
every 100 sales, and a customer for every 10.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from change import Change
from numpy.typing import NDArray
from stream import RoundRows, Stream, Views, write_stream

ROUND_ROWS = RoundRows(inserts=500, updates=250, deletes=250)
MOVED_CUSTOMERS, ROUNDS_PER_MOVE = 10, 5
FEWEST_FACTS = 1000
PRIMARY_KEYS = {
    "sales": ("sale_id",),
    "stores": ("store_id",),
    "days": ("day_id",),
    "products": ("product_id",),
    "customers": ("customer_id",),
}

_SEED = 1
_BATCH_ROWS = 100_000
_STORES, _CITIES, _BRANDS, _SUBCATEGORIES = 1000, 2000, 500, 200
_CALENDAR_DAYS, _DAYS_WITH_SALES = 1461, 1096
_REGIONS = ("Central", "East", "North", "Northeast", "Northwest", "South", "Southeast", "West")
_DEPARTMENTS = ("Clothing", "Electronics", "Garden", "Grocery", "Home")
_MOVE_CUSTOMERS = """UPDATE customers SET city = moved.city, state = moved.state, segment = moved.segment FROM moved
    WHERE customers.customer_id = moved.customer_id"""

# A star with fewer marts has the first ones.
MARTS = {
    "segment_categories": """
        SELECT segment, category, count(*) AS sales, sum(quantity) AS units, sum(amount) AS revenue
        FROM sales JOIN customers USING (customer_id) JOIN products USING (product_id)
        GROUP BY segment, category""",
    "monthly_regions": """
        SELECT year, month, region, format, count(*) AS sales, sum(amount) AS revenue, avg(amount) AS average_sale
        FROM sales JOIN stores USING (store_id) JOIN days USING (day_id)
        GROUP BY year, month, region, format""",
    "quarterly_brands": """
        SELECT year, quarter, brand, sum(quantity) AS units, sum(amount) AS revenue, sum(amount - cost) AS margin
        FROM sales JOIN products USING (product_id) JOIN days USING (day_id)
        GROUP BY year, quarter, brand""",
    "state_departments": """
        SELECT year, state, department, count(*) AS sales, sum(amount) AS revenue
        FROM sales JOIN customers USING (customer_id) JOIN products USING (product_id) JOIN days USING (day_id)
        GROUP BY year, state, department""",
    "store_discounts": """
        SELECT store_name, category, count(*) AS sales, avg(discount) AS average_discount,
            sum(quantity * list_price - amount) AS given_away
        FROM sales JOIN stores USING (store_id) JOIN products USING (product_id)
        WHERE discount > 0
        GROUP BY store_name, category""",
    "online_cohorts": """
        SELECT joined_year, year, month, count(*) AS sales, sum(amount) AS revenue
        FROM sales JOIN customers USING (customer_id) JOIN days USING (day_id)
        WHERE channel <> 'till'
        GROUP BY joined_year, year, month""",
    "weekend_shoppers": """
        SELECT region, format, age_band, count(*) AS sales, sum(amount) AS revenue, avg(quantity) AS average_units
        FROM sales JOIN customers USING (customer_id) JOIN stores USING (store_id) JOIN days USING (day_id)
        WHERE is_weekend
        GROUP BY region, format, age_band""",
    "daily_departments": """
        SELECT date, region, department, sum(quantity) AS units, sum(amount) AS revenue, sum(cost) AS cost
        FROM sales JOIN days USING (day_id) JOIN stores USING (store_id) JOIN products USING (product_id)
        GROUP BY date, region, department""",
    "business_cities": """
        SELECT state, city, category, count(*) AS sales, sum(amount) AS revenue, sum(amount - cost) AS margin
        FROM sales JOIN customers USING (customer_id) JOIN products USING (product_id)
        WHERE segment IN ('corporate', 'small business')
        GROUP BY state, city, category""",
    "weekly_electronics": """
        SELECT week, subcategory, count(*) AS sales, sum(quantity) AS units, avg(amount) AS average_sale
        FROM sales JOIN products USING (product_id) JOIN days USING (day_id)
        WHERE department = 'Electronics' AND year >= 2024
        GROUP BY week, subcategory""",
    "store_catchments": """
        SELECT store_name, state, count(*) AS sales, sum(amount) AS revenue
        FROM sales JOIN stores USING (store_id) JOIN customers USING (customer_id)
        GROUP BY store_name, state""",
    "own_brands": """
        SELECT format, segment, department, count(*) AS sales, sum(amount) AS revenue,
            sum(CASE WHEN is_own_brand THEN amount ELSE 0 END) AS own_brand_revenue
        FROM sales JOIN stores USING (store_id) JOIN customers USING (customer_id) JOIN products USING (product_id)
        GROUP BY format, segment, department""",
}

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Star:
    """How many rows `sales` starts with, and how many of the marts there are."""

    facts: int
    mart_count: int

    def __str__(self) -> str:
        return f"{self.facts:,} facts and {self.mart_count} marts"

    @property
    def marts(self) -> Views:
        return dict(itertools.islice(MARTS.items(), self.mart_count))

    @property
    def most_rounds(self) -> int:
        """No sale is updated or deleted twice."""
        return self.facts // (ROUND_ROWS.updates + ROUND_ROWS.deletes)


def write_star(star: Star, rounds: int, folder: Path) -> tuple[dict[str, Path], list[Change]]:
    """Writes a Parquet file for each table, and gives the transaction of each round."""
    random = np.random.default_rng(_SEED)
    dimensions = {
        "stores": _stores(random),
        "days": _days(),
        "products": _products(star.facts // 100, random),
        "customers": _customers(star.facts // 10, random),
    }
    # An update is an exchange of goods, which changes a foreign key and every measure.
    exchanged = ("product_id", "quantity", "discount", "amount", "cost")
    stream = Stream("sales", _sales(star.facts, dimensions, random), exchanged, dimensions, PRIMARY_KEYS, {})
    files, changes = write_stream(stream, star.facts, rounds, folder, ROUND_ROWS)
    for number in range(ROUNDS_PER_MOVE - 1, rounds, ROUNDS_PER_MOVE):
        moved = _moved_customers(dimensions["customers"], random)
        changes[number] = Change((*changes[number].statements, _MOVE_CUSTOMERS), changes[number].inputs | moved)
    return files, changes


def describe_round() -> str:
    return (
        f"A round is one transaction that inserts {ROUND_ROWS.inserts} facts, and updates {ROUND_ROWS.updates} and "
        f"deletes {ROUND_ROWS.deletes} scattered ones, and then one\nrefresh of all marts. "
        f"One round in {ROUNDS_PER_MOVE} also updates {MOVED_CUSTOMERS} customers."
    )


def _moved_customers(customers: pa.Table, random: np.random.Generator) -> dict[str, pa.Table]:
    """Gives random customers the address and the segment of others."""
    movers, models = np.split(random.choice(len(customers), 2 * MOVED_CUSTOMERS, replace=False), 2)
    moved = customers.select(["city", "state", "segment"]).take(models)
    return {"moved": moved.add_column(0, "customer_id", customers["customer_id"].take(movers))}


def _stores(random: np.random.Generator) -> pa.Table:
    ids = np.arange(_STORES, dtype=np.int32)
    return pa.table(
        {
            "store_id": ids,
            "store_name": _labels("Store", ids),
            "region": pa.array(_REGIONS).take(random.integers(len(_REGIONS), size=_STORES)),
            "format": _draw({"express": 0.4, "market": 0.35, "superstore": 0.2, "outlet": 0.05}, _STORES, random),
            "floor_area": random.integers(200, 12_000, _STORES, dtype=np.int32),
        }
    )


def _days() -> pa.Table:
    ids = np.arange(_CALENDAR_DAYS, dtype=np.int32)
    dates = pa.array(np.datetime64("2022-01-01") + ids)
    return pa.table(
        {
            "day_id": ids,
            "date": dates,
            "week": pc.floor_temporal(dates, unit="week"),
            "month": pc.month(dates).cast(pa.int32()),
            "quarter": pc.quarter(dates).cast(pa.int32()),
            "year": pc.year(dates).cast(pa.int32()),
            "is_weekend": pc.greater_equal(pc.day_of_week(dates), 5),
        }
    )


def _products(count: int, random: np.random.Generator) -> pa.Table:
    ids = np.arange(count, dtype=np.int32)
    subcategories, brands = random.integers(_SUBCATEGORIES, size=count), random.integers(_BRANDS, size=count)
    categories = subcategories // 8
    return pa.table(
        {
            "product_id": ids,
            "product_name": _labels("Product", ids),
            "brand": _labels("Brand", brands),
            "is_own_brand": brands % 5 == 0,
            "subcategory": _labels("Subcategory", subcategories),
            "category": _labels("Category", categories),
            "department": pa.array(_DEPARTMENTS).take(categories % len(_DEPARTMENTS)),
            "list_price": _hundredths(50 + random.lognormal(7.3, 1, count).astype(np.int64), 12),
        }
    )


def _customers(count: int, random: np.random.Generator) -> pa.Table:
    ids = np.arange(count)
    cities = random.choice(_CITIES, count, p=_popularity(_CITIES, 1, random))
    segments = {"consumer": 0.6, "family": 0.2, "student": 0.08, "small business": 0.09, "corporate": 0.03}
    age_bands = {"18-24": 0.12, "25-34": 0.22, "35-44": 0.22, "45-54": 0.18, "55-64": 0.14, "65+": 0.12}
    return pa.table(
        {
            "customer_id": ids,
            "customer_name": _labels("Customer", ids),
            "city": _labels("City", cities),
            "state": _labels("State", cities % 50),
            "segment": _draw(segments, count, random),
            "age_band": _draw(age_bands, count, random),
            "joined_year": random.integers(2010, 2022, count, dtype=np.int32),
        }
    )


def _sales(facts: int, dimensions: Mapping[str, pa.Table], random: np.random.Generator) -> Iterator[pa.Table]:
    """The first `facts` sales cover three years, and the later ones follow at the same pace."""
    size = min(facts, _BATCH_ROWS)
    spreads = {"stores": 0.5, "products": 1.5, "customers": 1.0}
    popularity = {name: _popularity(len(dimensions[name]), spread, random) for name, spread in spreads.items()}
    list_cents = np.array([int(price * 100) for price in dimensions["products"]["list_price"].to_pylist()])
    cost_cents = (list_cents * random.uniform(0.4, 0.8, len(list_cents))).astype(np.int64)
    for first in itertools.count(0, size):
        ids = np.arange(first, first + size)
        stores, products, customers = (random.choice(len(shares), size, p=shares) for shares in popularity.values())
        quantities = random.geometric(0.5, size)
        percents = random.choice([0, 5, 10, 20, 30], size, p=[0.7, 0.1, 0.1, 0.07, 0.03])
        yield pa.table(
            {
                "sale_id": ids,
                "day_id": np.minimum(ids * _DAYS_WITH_SALES // facts, _CALENDAR_DAYS - 1).astype(np.int32),
                "store_id": stores.astype(np.int32),
                "product_id": products.astype(np.int32),
                "customer_id": customers,
                "channel": _draw({"till": 0.65, "web": 0.2, "app": 0.15}, size, random),
                "quantity": quantities.astype(np.int32),
                "discount": _hundredths(percents, 4),
                "amount": _hundredths(quantities * list_cents[products] * (100 - percents) // 100, 12),
                "cost": _hundredths(quantities * cost_cents[products], 12),
            }
        )


def _popularity(count: int, spread: float, random: np.random.Generator) -> NDArray[np.float64]:
    """Gives log-normal shares that add up to 1, so that some keys are drawn far more often than others."""
    weights = random.lognormal(0, spread, count)
    return weights / float(weights.sum())


def _draw(shares: Mapping[str, float], count: int, random: np.random.Generator) -> pa.Array:
    return pa.array(list(shares)).take(random.choice(len(shares), count, p=list(shares.values())))


def _labels(prefix: str, numbers: NDArray[np.integer]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), " ")


def _hundredths(numbers: Integers, precision: int) -> pa.Array:
    """Reads 1234 as the decimal 12.34."""
    return pa.array(numbers).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 2)).cast(pa.decimal128(precision, 2))
