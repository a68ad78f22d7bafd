"""Files and tables as people save them, whatever problem they hold."""
