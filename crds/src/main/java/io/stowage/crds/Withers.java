package io.stowage.crds;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Generates {@code NameBuilder} for a record. By implementing {@code NameBuilder.With}, the record gets a
 * {@code withField} for each component, and a {@code with} that changes several. Copies pass through the record's
 * constructor.
 *
 * <p>The generated methods are released API, like the components that they are named after.
 */
@RecordBuilder.Template(options = @RecordBuilder.Options(addStaticBuilder = false))
@Retention(RetentionPolicy.SOURCE)
@Target(ElementType.TYPE)
@interface Withers {}
