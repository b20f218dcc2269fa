"""The transformations of a small online shop's warehouse."""

from pyspark.sql import Window
from pyspark.sql import functions as F

# Cleaning.


def billable(orders):
    return orders.filter((F.col("amount") > 0) & ~F.col("status").isin("cancelled", "refunded"))


def with_valid_email(customers):
    tidy = customers.withColumn("email", F.lower(F.trim("email")))
    return tidy.filter(F.col("email").rlike(r"^[^@\s]+@[^@\s]+\.[a-z]{2,}$"))


def with_size_band(orders):
    quantity = F.col("quantity")
    band = F.when(quantity >= 100, "bulk").when(quantity.between(10, 99), "case").when(quantity > 0, "single")
    return orders.withColumn("band", band.otherwise("invalid"))


def with_phone_digits(customers):
    return customers.withColumn("phone", F.regexp_replace("phone", r"\D", "")).where("length(phone) >= 10")


def with_defaults(customers):
    return customers.dropna(subset=["id"]).fillna({"country": "unknown", "points": 0})


# Joins.


def with_customer(orders, customers, how="left"):
    return orders.join(customers, "customer_id", how)


def with_price_on_day(orders, prices):
    current = (orders.sku == prices.sku) & (orders.day >= prices.since) & (orders.day < prices.until)
    return orders.join(prices, current, "left").select(orders.id, prices.price)


def with_manager(staff):
    people, bosses = staff.alias("p"), staff.alias("b")
    joined = people.join(bosses, F.col("p.manager_id") == F.col("b.id"), "left")
    return joined.select("p.name", F.col("b.name").alias("manager"))


def changes(old, new):
    both = old.withColumnRenamed("value", "old").join(new.withColumnRenamed("value", "new"), "id", "full")
    kind = F.when(F.col("old").isNull(), "added").when(F.col("new").isNull(), "removed").otherwise("changed")
    return both.filter(~F.col("old").eqNullSafe(F.col("new"))).select("id", kind.alias("change"))


# Aggregates.


def revenue_by(sales, *keys):
    return sales.groupBy(*keys).agg(F.sum("amount").alias("revenue"), F.count("*").alias("orders"))


def loyal_customers(sales, least):
    days = sales.groupBy("customer").agg(F.countDistinct("day").alias("days"))
    return days.filter(F.col("days") >= least).select("customer")


def baskets(sales):
    return sales.groupBy("customer").agg(F.sort_array(F.collect_set("sku")).alias("skus"))


def revenue_by_channel(sales):
    return sales.groupBy("region").pivot("channel", ["shop", "web"]).sum("amount").fillna(0)


# Windows.


def latest(events):
    newest_first = Window.partitionBy("user").orderBy(F.desc("step"))
    return events.withColumn("n", F.row_number().over(newest_first)).filter("n = 1").drop("n")


def top(events, n):
    by_value = Window.partitionBy("user").orderBy(F.col("value").desc_nulls_last())
    return events.withColumn("rank", F.dense_rank().over(by_value)).filter(F.col("rank") <= n)


def with_moving_sum(events, steps):
    recent = Window.partitionBy("user").orderBy("step").rowsBetween(1 - steps, 0)
    return events.withColumn("total", F.sum("value").over(recent))


def with_session(events, gap):
    in_order = Window.partitionBy("user").orderBy("step")
    starts = F.coalesce(F.col("step") - F.lag("step").over(in_order) > gap, F.lit(True))
    return events.withColumn("session", F.sum(starts.cast("int")).over(in_order))


def filled_forward(events):
    so_far = Window.partitionBy("user").orderBy("step").rowsBetween(Window.unboundedPreceding, 0)
    return events.withColumn("value", F.last("value", ignorenulls=True).over(so_far))


# Dates.


def with_due_date(invoices):
    return invoices.withColumn("due", F.last_day(F.add_months("issued", 1)))


def with_age_bucket(invoices, today):
    late = F.datediff(F.lit(today), "due")
    return invoices.withColumn("age", F.when(late <= 0, "current").when(late <= 30, "1-30").otherwise("31+"))


def with_local_day(events, zone):
    return events.withColumn("day", F.to_date(F.from_utc_timestamp(F.to_timestamp("at"), zone)))


def with_fiscal_quarter(sales):
    shifted = F.add_months("day", -3)
    return sales.withColumn("quarter", F.concat(F.year(shifted), F.lit("-Q"), F.quarter(shifted)))


# Money.


def with_tax(lines, rate):
    net = F.col("price") * F.col("quantity")
    return lines.withColumn("gross", F.round(net * (1 + F.lit(rate)), 2))


def in_euros(payments, rates):
    converted = (F.col("amount") / F.col("rate")).cast("decimal(12,2)")
    return payments.join(F.broadcast(rates), "currency").select("id", converted.alias("euros"))


def parsed_amounts(raw):
    return raw.select(F.regexp_replace("text", "[$,]", "").try_cast("decimal(10,2)").alias("amount"))


# Nested data.


def order_lines(orders):
    return orders.select("id", F.explode_outer("items").alias("item")).select(
        "id", "item.sku", "item.quantity"
    )


def with_units(orders):
    units = F.aggregate("items", F.lit(0), lambda total, item: total + item.quantity)
    return orders.withColumn("units", units)


def with_clean_tags(products):
    tags = F.transform(F.split("tags", ","), lambda tag: F.lower(F.trim(tag)))
    return products.withColumn("tags", F.array_sort(F.array_distinct(F.filter(tags, lambda tag: tag != ""))))
