from pyspark.sql import SparkSession


def get_session():
    builder = SparkSession.builder.master("local[2]").appName("probes").config("spark.driver.memory", "1g")
    return builder.config("spark.sql.shuffle.partitions", 2).config("spark.ui.enabled", False).getOrCreate()
