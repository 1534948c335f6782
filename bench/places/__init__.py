"""Whether requests after real commits reach the place that the commit changed."""
