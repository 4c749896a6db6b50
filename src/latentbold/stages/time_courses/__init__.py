"""The time-course test: prediction error, or only the outcome?"""
