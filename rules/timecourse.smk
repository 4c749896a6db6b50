# Rules of the timecourse stage.
