package sparkproof;

import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.api.python.PythonWorkerFactory;
import org.apache.spark.connect.proto.Hint;
import org.apache.spark.connect.proto.Relation;
import org.apache.spark.scheduler.SparkListenerInterface;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan$;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.RelationPlugin;
import org.apache.spark.sql.connect.service.SessionHolder;
import org.apache.spark.sql.connect.service.SessionKey;
import org.apache.spark.sql.connect.service.SparkConnectService$;
import org.apache.spark.sql.execution.CachedData;
import org.apache.spark.sql.execution.columnar.CachedRDDBuilder;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.FileStatusCache;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.sparkproject.connect.protobuf.Any;
import org.sparkproject.connect.protobuf.CodedInputStream;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The driver of the warm Spark: a Connect server, and a plugin that does for the gateway what
 * plain plans cannot. Each request is an extension relation that holds a Hint, whose name is the
 * verb and whose parameters are strings.
 *
 * Janino, which ships with Spark, compiles this file, so that users need no JDK. It knows neither
 * generics nor lambdas.
 */
public class Host implements RelationPlugin {
  private static final Map catalogs = new HashMap(); // id to the SparkSession that owns it
  private static final TreeNodeTag FRAME = new TreeNodeTag("sparkproof_frame");
  private static final ThreadLocal lastCatalog = new ThreadLocal();
  private static SparkContext spark;
  private static ClassLoader loader;

  /** Serves until the file "used" is gone, or has not been touched for args[0] seconds. */
  public static void main(String[] args) throws Exception {
    try {
      loader = Thread.currentThread().getContextClassLoader();
      spark = new SparkContext(new SparkConf());
      SparkSession.builder().getOrCreate(); // Spark 4.0 makes its sessions from the default one
      SparkConnectService$.MODULE$.start(spark);
      File draft = new File("port.new");
      Files.write(draft.toPath(), String.valueOf(SparkConnectService$.MODULE$.localPort()).getBytes());
      draft.renameTo(new File("port"));

      // Seconds are counted, not read from the clock, which jumps when a laptop wakes.
      File used = new File("used");
      long touched = used.lastModified();
      for (int idle = 0; idle < Integer.parseInt(args[0]) && touched != 0 && !spark.isStopped(); idle++) {
        Thread.sleep(1000);
        if (used.lastModified() != touched) {
          touched = used.lastModified();
          idle = 0;
        }
      }
      new File("port").delete();
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  public Optional transform(byte[] extension, SparkConnectPlanner planner) {
    try {
      Any any = Any.parseFrom(extension);
      if (!any.getTypeUrl().equals("sparkproof/host")) {
        return Optional.empty();
      }
      CodedInputStream input = any.getValue().newCodedInput();
      input.setRecursionLimit(Integer.MAX_VALUE);
      Hint request = Hint.parseFrom(input);
      String[] args = new String[request.getParametersCount()];
      for (int i = 0; i < args.length; i++) {
        args[i] = request.getParameters(i).getLiteral().getString();
      }
      if (request.getName().equals("freeze")) {
        forgetOtherMetastore(planner.sessionHolder().session());
        return Optional.of(freeze(planner, request.getInput(), args));
      }
      if (request.getName().equals("slice")) {
        return Optional.of(slice(planner, request.getInput(), args));
      }
      if (request.getName().equals("listed")) {
        return Optional.of(listed(planner.sessionHolder().session(), args));
      }
      if (request.getName().equals("plant")) {
        plant(planner, request.getInput().getSetOp().getLeftInput(), request.getInput().getSetOp().getRightInput());
      } else if (request.getName().equals("adopt")) {
        adopt(planner.sessionHolder().session(), args);
      } else {
        manage(request.getName(), args);
      }
      return Optional.of(new OneRowRelation());
    } catch (Throwable failure) {
      // Spark's errors are checked exceptions to Java, and must reach the client unwrapped.
      org.apache.spark.unsafe.Platform.throwException(failure);
      return null;
    }
  }

  /**
   * Hive keeps a connection to the metastore in each thread. Analysis runs on pooled threads, which
   * would go on reading the metastore of the first catalog that they served.
   */
  private static void forgetOtherMetastore(SparkSession session) throws Exception {
    Integer catalog = Integer.valueOf(System.identityHashCode(session.sharedState()));
    if (catalog.equals(lastCatalog.get()) || !session.conf().get("spark.sql.catalogImplementation").equals("hive")) {
      return;
    }
    lastCatalog.set(catalog);
    Class handler = Class.forName("org.apache.hadoop.hive.metastore.HiveMetaStore$HMSHandler", true, loader);
    for (String name : new String[] {"threadLocalMS", "threadLocalConf"}) {
      Field local = handler.getDeclaredField(name);
      local.setAccessible(true);
      ((ThreadLocal) local.get(null)).remove();
    }
  }

  /** Analyzes a relation and keeps it under the id args[0]. The other ids are dropped. */
  private static LogicalPlan freeze(SparkConnectPlanner planner, Relation relation, String[] args) {
    SessionHolder holder = planner.sessionHolder();
    for (int i = 1; i < args.length; i++) {
      holder.removeCachedDataFrame(args[i]);
    }
    Dataset frame = Dataset.ofRows(holder.session(), planner.transformRelation(relation));
    LogicalPlan plan = frame.logicalPlan();
    // Columns find their frames by the plan ids on nodes. A step that changes nothing analyzes to
    // its input's own node, and Connect may put its id there: give the id back, and the step a node.
    TreeNodeTag planId = LogicalPlan$.MODULE$.PLAN_ID_TAG();
    Long id = Long.valueOf(relation.getCommon().getPlanId());
    Option owner = plan.getTagValue(FRAME);
    if (owner.isDefined()) {
      plan.setTagValue(planId, owner.get());
    }
    if (owner.isDefined() || plan.getTagValue(planId).isDefined() && !plan.getTagValue(planId).get().equals(id)) {
      frame = Dataset.ofRows(holder.session(), new Project(plan.output(), plan));
    }
    frame.logicalPlan().setTagValue(FRAME, id);
    holder.cacheDataFrameById(args[0], frame);
    return frame.logicalPlan();
  }

  /** Turns inline data into an RDD whose partitions have the given numbers of rows. */
  private static LogicalPlan slice(SparkConnectPlanner planner, Relation data, String[] sizes) {
    LocalRelation local = (LocalRelation) planner.transformRelation(data);
    List rows = new ArrayList(CollectionConverters.asJava((scala.collection.Seq) local.data()));
    List slices = new ArrayList();
    int start = 0;
    for (String size : sizes) {
      int end = start + Integer.parseInt(size);
      slices.add(new ArrayList(rows.subList(start, end)));
      start = end;
    }
    org.apache.spark.rdd.RDD rdd =
        new JavaSparkContext(spark).parallelize(slices, sizes.length).flatMap(new Flatten()).rdd();
    return planner.sessionHolder().session().internalCreateDataFrame(rdd, local.schema(), false).logicalPlan();
  }

  public static class Flatten implements FlatMapFunction {
    public Iterator call(Object slice) {
      return ((List) slice).iterator();
    }
  }

  /**
   * Reads files that were listed earlier, from: format, data schema, the user's schema, a count of
   * options and their pairs, a count of roots and their paths, then root, path, size and time for
   * each file.
   */
  private static LogicalPlan listed(SparkSession session, String[] args) throws Exception {
    int at = 3;
    scala.collection.immutable.Map options = scala.collection.immutable.Map$.MODULE$.empty();
    for (int n = Integer.parseInt(args[at++]); n > 0; n--, at += 2) {
      options = (scala.collection.immutable.Map) options.updated(args[at], args[at + 1]);
    }
    options = CaseInsensitiveMap$.MODULE$.apply(options);
    Listing listing = new Listing();
    List roots = new ArrayList();
    for (int n = Integer.parseInt(args[at++]); n > 0; n--) {
      Path root = new Path("file", null, args[at++]);
      roots.add(root);
      listing.files.put(root, new ArrayList());
    }
    for (; at < args.length; at += 4) {
      Path path = new Path("file", null, args[at + 1]);
      FileStatus file = new FileStatus(Long.parseLong(args[at + 2]), false, 1, 32L << 20, Long.parseLong(args[at + 3]), path);
      ((List) listing.files.get(roots.get(Integer.parseInt(args[at])))).add(file);
    }
    Option given = Option.apply(args[2].isEmpty() ? null : DataType.fromJson(args[2]));
    InMemoryFileIndex index = new InMemoryFileIndex(
        session, CollectionConverters.asScala(roots).toList(), options, given, listing, Option.empty(), Option.empty());
    Object format = DataSource.lookupDataSource(args[0], session.sessionState().conf()).newInstance();
    if (format instanceof FileDataSourceV2) {
      format = ((FileDataSourceV2) format).fallbackFileFormat().newInstance();
    }
    HadoopFsRelation relation = new HadoopFsRelation(
        index, index.partitionSchema(), (StructType) DataType.fromJson(args[1]), Option.empty(), (FileFormat) format, options, session);
    return ((Dataset) session.baseRelationToDataFrame(relation)).logicalPlan();
  }

  /** Answers for the file system until Spark refreshes the index. */
  public static class Listing extends FileStatusCache {
    final Map files = new HashMap(); // root to a list of FileStatus

    public Option getLeafFiles(Path root) {
      List found = (List) files.get(root);
      return Option.apply(found == null ? null : found.toArray(new FileStatus[0]));
    }

    public void putLeafFiles(Path root, FileStatus[] found) {}

    public void invalidateAll() {
      files.clear();
    }
  }

  /** Has an empty cache fill itself from other rows. A refresh plans it anew, from its own frame. */
  private static void plant(SparkConnectPlanner planner, Relation persisted, Relation rows) throws Exception {
    SparkSession session = planner.sessionHolder().session();
    Option found = session.sharedState().cacheManager().lookupCachedData(Dataset.ofRows(session, planner.transformRelation(persisted)));
    CachedRDDBuilder cache = ((CachedData) found.get()).cachedRepresentation().cacheBuilder();
    if (!cache.isCachedColumnBuffersLoaded()) {
      cache.clearCache(true);
      declared(cache, "cachedPlan").set(cache, Dataset.ofRows(session, planner.transformRelation(rows)).queryExecution().executedPlan());
    }
  }

  /**
   * Makes a managed table of files that exist, from: database, name, schema, and the clauses after
   * the columns. Spark will do that only for an external table, so its entry is changed afterwards.
   */
  private static void adopt(SparkSession session, String[] args) throws Exception {
    String name = "`" + args[0] + "`.`" + args[1] + "`";
    StructType schema = (StructType) DataType.fromJson(args[2]);
    session.sql("CREATE TABLE IF NOT EXISTS " + name + " (" + schema.toDDL() + ") " + args[3]);
    if (!session.sharedState().externalCatalog().getTable(args[0], args[1]).partitionColumnNames().isEmpty()) {
      session.sql("ALTER TABLE " + name + " RECOVER PARTITIONS");
    }
    CatalogTable table = session.sharedState().externalCatalog().getTable(args[0], args[1]);
    declared(table, "tableType").set(table, CatalogTableType.MANAGED());
    declared(table, "schema").set(table, schema);
    session.sessionState().catalog().invalidateAllCachedTables();
  }

  private static synchronized void manage(String verb, String[] args) throws Exception {
    if (verb.equals("open")) {
      open(args);
    } else if (verb.equals("close")) {
      close(new SessionKey(args[0], args[1]));
    } else if (verb.equals("drop")) {
      drop(args[0]);
    } else if (verb.equals("chdir")) {
      FileSystem.getLocal(spark.hadoopConfiguration()).setWorkingDirectory(new Path(args[0]));
    } else if (verb.equals("wipe")) {
      for (Object key : sessions().keySet().toArray()) {
        if (!((SessionKey) key).sessionId().equals(args[0])) { // the one that asks
          close((SessionKey) key);
        }
      }
      for (Object id : catalogs.keySet().toArray()) {
        drop((String) id);
      }
      spark.cancelAllJobs();
      for (Object id : CollectionConverters.asJava(spark.getPersistentRDDs()).keySet().toArray()) {
        spark.unpersistRDD(((Integer) id).intValue(), false);
      }
    } else {
      throw new IllegalArgumentException("unknown request " + verb);
    }
  }

  /**
   * Opens a session from: user, session id, catalog id, then the catalog's settings in pairs. A
   * catalog is a SharedState of its own, with its tables, warehouse, cache and global views.
   */
  private static void open(String[] args) throws Exception {
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      SparkSession owner = (SparkSession) catalogs.get(args[2]);
      if (owner == null) {
        HashMap options = new HashMap();
        for (int i = 3; i < args.length; i += 2) {
          options.put(args[i], args[i + 1]);
        }
        owner = new SparkSession(spark, options);
        owner.sharedState();
        catalogs.put(args[2], owner);
      }
      SessionHolder holder = new SessionHolder(args[0], args[1], (SparkSession) owner.newSession());
      holder.initializeSession();
      sessions().put(holder.key(), holder);
    } finally {
      thread.setContextClassLoader(previous);
    }
  }

  /** Closes a session and stops its Python workers, which Spark would keep for good. */
  private static void close(SessionKey session) throws Exception {
    SessionHolder holder = (SessionHolder) sessions().remove(session);
    if (holder == null) {
      return;
    }
    holder.close();

    SparkEnv env = spark.env();
    synchronized (env) {
      Map workers = CollectionConverters.asJava((scala.collection.mutable.Map) field(env, "pythonWorkers"));
      for (Object key : workers.keySet().toArray()) {
        if (key.toString().contains(holder.serverSessionId())) {
          ((PythonWorkerFactory) workers.remove(key)).stop();
        }
      }
    }
  }

  /** Forgets a catalog. Its tables are not dropped, so their files stay where they are. */
  private static void drop(String id) {
    SparkSession owner = (SparkSession) catalogs.remove(id);
    if (owner != null) {
      owner.sharedState().cacheManager().clearCache();
      spark.removeSparkListener((SparkListenerInterface) owner.sharedState().statusStore().listener().get());
    }
  }

  private static Map sessions() throws Exception {
    return (Map) field(SparkConnectService$.MODULE$.sessionManager(), "sessionStore");
  }

  private static Object field(Object owner, String name) throws Exception {
    return declared(owner, name).get(owner);
  }

  private static Field declared(Object owner, String name) throws Exception {
    for (Field field : owner.getClass().getDeclaredFields()) {
      if (field.getName().equals(name) || field.getName().endsWith("$$" + name)) {
        field.setAccessible(true);
        return field;
      }
    }
    throw new NoSuchFieldException(name);
  }
}
