"""Each country's revenue by day."""

import sys

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F


def current_orders(versions: DataFrame) -> DataFrame:
    """The shop sends an order again whenever it changes. Keep the last version, unless it is cancelled."""
    newest_first = Window.partitionBy("order_id").orderBy(F.desc("version"))
    latest = versions.withColumn("age", F.row_number().over(newest_first)).filter(F.col("age") == 1)
    return latest.filter(F.col("status") != "cancelled").drop("age", "version")


def daily_revenue(orders: DataFrame, customers: DataFrame) -> DataFrame:
    """Orders of unknown customers still count, under the country "unknown"."""
    return (
        orders.join(customers, "customer_id", "left")
        .groupBy(F.coalesce("country", F.lit("unknown")).alias("country"), "day")
        .agg(F.sum("amount").alias("revenue"), F.countDistinct("customer_id").alias("customers"))
    )


def run(spark: SparkSession, orders: str, customers: str, output: str) -> None:
    revenue = daily_revenue(current_orders(spark.read.parquet(orders)), spark.read.parquet(customers))
    revenue.write.mode("overwrite").partitionBy("day").parquet(output)


if __name__ == "__main__":
    run(SparkSession.builder.appName("daily-revenue").getOrCreate(), *sys.argv[1:])
