# Rules of the traits stage.
