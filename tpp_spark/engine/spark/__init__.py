"""The Spark back end: the session, the shuffle, Hadoop's file systems and GraphFrames."""
