"""Human evaluation: blinded adequacy and fluency forms, and what the returned ratings say."""
