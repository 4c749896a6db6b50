# A job that fails leaves the independent ones to finish, and a killed one is simply run again.
keep-going: true
rerun-incomplete: true
