from session import get_session

get_session()._jvm.java.lang.Integer.parseInt("x")
