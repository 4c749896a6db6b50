"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.time_courses.config import Config


class TimeCoursesPlan(Plan[Config]):
    pass
